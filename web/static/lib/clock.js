// Writes times on the site's clock, wherever the browser is.

export class Clock {
  constructor(timeZone) {
    this.zone = timeZone;
    const format = (options, locale) => new Intl.DateTimeFormat(locale, { timeZone, hourCycle: "h23", ...options });
    const minutes = { hour: "2-digit", minute: "2-digit" };
    this.formats = {
      time: format({ ...minutes, second: "2-digit" }),
      day: format({ weekday: "long", day: "numeric", month: "long", year: "numeric" }),
      date: format({ day: "numeric", month: "short" }),
      dateWithYear: format({ day: "numeric", month: "short", year: "numeric" }),
      // Sweden writes dates in ISO's order.
      iso: format({ dateStyle: "short", timeStyle: "medium" }, "sv-SE"),
    };
  }

  time(moment) {
    return this.formats.time.format(new Date(moment));
  }

  day(moment) {
    return this.formats.day.format(new Date(moment));
  }

  date(moment) {
    const isThisYear = this.field(moment).slice(0, 4) === this.field(Date.now()).slice(0, 4);
    return this.formats[isThisYear ? "date" : "dateWithYear"].format(new Date(moment));
  }

  moment(moment) {
    return `${this.date(moment)}, ${this.time(moment)}`;
  }

  /** As a `datetime-local` field holds it. */
  field(moment) {
    return this.formats.iso.format(new Date(moment)).replace(" ", "T");
  }

  /** Without its seconds, if there are none. */
  brief(moment) {
    return this.time(moment).replace(/[:.]00$/, "");
  }

  briefMoment(moment) {
    return `${this.date(moment)}, ${this.brief(moment)}`;
  }

  /** Either end may be missing. */
  span(since, until) {
    if (!until) return `since ${this.briefMoment(since)}`;
    if (!since) return `before ${this.briefMoment(until)}`;
    const end = this.date(since) === this.date(until) ? this.brief(until) : this.briefMoment(until);
    return `${this.briefMoment(since)} – ${end}`;
  }
}
