FROM python:3.11-slim
COPY requirements.txt /source/
RUN pip install --no-cache-dir --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source && useradd --create-home passerby
USER passerby
# The data folder and the models both lie in the home folder.
VOLUME /home/passerby
EXPOSE 8470
ENTRYPOINT ["passerby"]
CMD ["serve", "--host", "0.0.0.0"]
