// Numbers and names as people read them.

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString()} ${number === 1 ? one : many}`;
}

export function summing(items) {
  return (name) => items.reduce((total, item) => total + item[name], 0);
}

export function percent(fraction) {
  return `${Math.round(fraction * 100)}%`;
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${+(seconds / 3600).toFixed(1)} h` : count(Math.round(seconds / 86400), "day");
}

export function secondsOf({ start, end }) {
  return (Date.parse(end) - Date.parse(start)) / 1000;
}

export function sightingName(clock, { camera, start }) {
  return `${camera}, ${clock.moment(start)}`;
}

export function distance(metres) {
  return metres < 1000 ? `${Math.round(metres)} m` : `${+(metres / 1000).toFixed(1)} km`;
}

export function hours({ weekdays, start, end }) {
  const days = weekdays.length === 7 ? "daily" : weekdays.map((day) => WEEKDAYS[day]).join(", ");
  return start === end ? days : `${days} ${start.slice(0, 5)} – ${end.slice(0, 5)}`;
}

/** "upper_color" as "Top colour". */
export function attributeLabel(name) {
  if (["gender", "age"].includes(name)) return `Apparent ${name}`;
  return label(
    name
      .replace(/^upper_/, "top_")
      .replace(/^lower_/, "bottom_")
      .replace(/_color$/, "_colour"),
  );
}

/** "shoulder_bag" as "Shoulder bag". */
export function label(name) {
  return name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}
