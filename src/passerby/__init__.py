"""Find people in camera footage and photos by description."""
