// Moment.js as people use it in Obsidian, in English. Weeks start on Sunday, unless LOCAL_WEEKS is changed.
// Reading and writing text is in moment_text.js, and durations are in duration.js.

const MINUTE = 60_000;
const DAY = 86_400_000;
const UNIT_LENGTHS = { millisecond: 1, second: 1000, minute: MINUTE, hour: 60 * MINUTE };
const UNIT_MONTHS = { year: 12, quarter: 3, month: 1 };
const UNIT_LETTERS = {
  y: "year", Q: "quarter", M: "month", w: "week", W: "isoWeek", d: "day", D: "date", h: "hour",
  m: "minute", s: "second", ms: "millisecond", e: "weekday", E: "isoWeekday", DDD: "dayOfYear",
  gg: "weekYear", GG: "isoWeekYear",
};
const UNIT_NAMES = new Map(Object.entries(UNIT_LETTERS));
for (const name of Object.values(UNIT_LETTERS)) {
  UNIT_NAMES.set(name.toLowerCase(), name).set(`${name.toLowerCase()}s`, name);
}
/** From the largest down, as in `moment([2026, 2, 18])`. */
const FIELDS = ["year", "month", "date", "hour", "minute", "second", "millisecond"];
/** The weekday that a week starts on, and the day of January that week 1 always holds. */
const LOCAL_WEEKS = { firstDay: 0, inFirstWeek: 1 };
const ISO_WEEKS = { firstDay: 1, inFirstWeek: 4 };

function unitNamed(name) {
  if (typeof name !== "string") return undefined;
  return UNIT_NAMES.get(name) ?? UNIT_NAMES.get(name.toLowerCase());
}

const modulo = (number, by) => ((number % by) + by) % by;

/** What a clock on the wall shows, as the milliseconds that show the same in UTC. */
function wallTime(year, month = 0, date = 1, hour = 0, minute = 0, second = 0, millisecond = 0) {
  const midnight = new SystemDate(0).setUTCFullYear(year, month, date);
  return midnight + ((hour * 60 + minute) * 60 + second) * 1000 + millisecond;
}

function daysInMonth(year, month) {
  return (wallTime(year, month + 1) - wallTime(year, month)) / DAY;
}

function firstWeekStart(year, weeks) {
  const anchor = new SystemDate(wallTime(year, 0, weeks.inFirstWeek));
  return anchor.getTime() - modulo(anchor.getUTCDay() - weeks.firstDay, 7) * DAY;
}

function weekOf(wall, weeks) {
  let year = wall.getUTCFullYear() + 1;
  while (firstWeekStart(year, weeks) > wall.getTime()) year--;
  return { year, week: Math.floor((wall.getTime() - firstWeekStart(year, weeks)) / (7 * DAY)) + 1 };
}

function weeksInYear(year, weeks) {
  return (firstWeekStart(year + 1, weeks) - firstWeekStart(year, weeks)) / (7 * DAY);
}

const localOffset = (time) => 0 - new SystemDate(time).getTimezoneOffset();

/** Of a wall time that occurs twice, the first; one that is skipped counts on from the gap. */
function localTime(wall) {
  const before = localOffset(wall - DAY);
  const after = localOffset(wall + DAY);
  const time = wall - before * MINUTE;
  if (before === after || localOffset(time) === before) return time;
  const later = wall - after * MINUTE;
  return localOffset(later) === after ? later : time;
}

class Moment {
  /** `offset` is in minutes east of UTC, or null for the machine's time zone. */
  constructor(time, offset = null) {
    this._time = Math.abs(time) <= 8.64e15 ? time : NaN;
    this._offset = offset;
  }

  _wall() {
    return new SystemDate(this._time + this.utcOffset() * MINUTE);
  }

  _setWall(wall) {
    this._time = this._offset === null ? localTime(wall) : wall - this._offset * MINUTE;
    return this;
  }

  _addDays(days) {
    return days === 0 ? this : this._setWall(this._wall().getTime() + days * DAY);
  }

  /** Stops at the end of a shorter month. */
  _addMonths(months) {
    if (months === 0) return this;
    const [year, month, date, ...time] = this.toArray();
    const last = daysInMonth(year, month + months);
    return this._setWall(wallTime(year, month + months, Math.min(date, last), ...time));
  }

  /** The wall time at which this unit starts, or the one `steps` later does. */
  _wallStart(unit, steps) {
    const wall = this._wall();
    const midnight = wall.getTime() - modulo(wall.getTime(), DAY);
    if (unit === "day" || unit === "date") return midnight + steps * DAY;
    if (unit === "week" || unit === "isoWeek") {
      const { firstDay } = unit === "week" ? LOCAL_WEEKS : ISO_WEEKS;
      return midnight + (7 * steps - modulo(wall.getUTCDay() - firstDay, 7)) * DAY;
    }
    const months = UNIT_MONTHS[unit];
    if (months === undefined) return undefined;
    const month = wall.getUTCMonth();
    return wallTime(wall.getUTCFullYear(), month - (month % months) + steps * months);
  }

  _toEdge(unitName, isEnd) {
    const unit = unitNamed(unitName);
    const steps = isEnd ? 1 : 0;
    if (unit === undefined || !this.isValid()) return this;
    const length = UNIT_LENGTHS[unit];
    if (length) {
      this._time += steps * length - modulo(this._wall().getTime(), length);
    } else {
      const start = this._wallStart(unit, steps);
      if (start === undefined) return this;
      this._setWall(start);
    }
    this._time -= steps;
    return this;
  }

  /** -1, 0 or 1 as this is before, in or after the other's unit; NaN if either is invalid. */
  _compare(other, unit) {
    const time = (other instanceof Moment ? other : moment(other))._time;
    if (unit === undefined) return Math.sign(this._time - time);
    if (Number.isNaN(this._time - time)) return NaN;
    if (time >= this._time) return this.clone().endOf(unit)._time < time ? -1 : 0;
    return time < this.clone().startOf(unit)._time ? 1 : 0;
  }

  /** With the fraction of a month, by the length of the month that it falls in. */
  _monthsAfter(other) {
    if (this.date() < other.date()) return -other._monthsAfter(this);
    const whole = (other.year() - this.year()) * 12 + other.month() - this.month();
    const near = this.clone()._addMonths(whole)._time;
    const far = this.clone()._addMonths(other._time < near ? whole - 1 : whole + 1)._time;
    return 0 - (whole + (other._time - near) / Math.abs(far - near));
  }

  clone() { return new Moment(this._time, this._offset); }
  isValid() { return !Number.isNaN(this._time); }
  valueOf() { return this._time; }
  unix() { return Math.floor(this._time / 1000); }
  toDate() { return new SystemDate(this._time); }
  toJSON() { return this.toISOString(); }
  toString() { return this.format("ddd MMM DD YYYY HH:mm:ss [GMT]ZZ"); }
  format(pattern) { return formatMoment(this, pattern); }

  toArray() {
    const wall = this._wall();
    return FIELDS.map((name) => GETTERS[name](wall));
  }

  toObject() {
    const [years, months, date, hours, minutes, seconds, milliseconds] = this.toArray();
    return { years, months, date, hours, minutes, seconds, milliseconds };
  }

  toISOString(keepOffset) {
    if (!this.isValid()) return null;
    if (keepOffset !== true) return this.toDate().toISOString();
    return this._wall().toISOString().replace("Z", this.format("Z"));
  }

  get(name) {
    const unit = unitNamed(name);
    return unit ? this[unit]() : this;
  }

  set(name, value) {
    if (typeof name !== "object") return unitNamed(name) ? this[unitNamed(name)](value) : this;
    const given = new Map(Object.entries(name).map(([key, each]) => [unitNamed(key), each]));
    for (const unit of Object.keys(GETTERS)) if (given.has(unit)) this[unit](given.get(unit));
    return this;
  }

  add(amount, unit) { return this._shift(amount, unit, 1); }
  subtract(amount, unit) { return this._shift(amount, unit, -1); }

  _shift(amount, unit, sign) {
    if (unitNamed(amount) && !Number.isNaN(Number(unit))) [amount, unit] = [unit, amount];
    const { _months, _days, _milliseconds } = duration(amount, unit);
    const whole = (count) => sign * Math.sign(count) * Math.round(Math.abs(count));
    this._addMonths(whole(_months))._addDays(whole(_days));
    this._time = Math.trunc(this._time + sign * _milliseconds);
    return this;
  }

  startOf(unit) { return this._toEdge(unit, false); }
  endOf(unit) { return this._toEdge(unit, true); }

  isBefore(other, unit) { return this._compare(other, unit) < 0; }
  isAfter(other, unit) { return this._compare(other, unit) > 0; }
  isSame(other, unit) { return this._compare(other, unit) === 0; }
  isSameOrBefore(other, unit) { return this._compare(other, unit) <= 0; }
  isSameOrAfter(other, unit) { return this._compare(other, unit) >= 0; }

  isBetween(from, to, unit, ends) {
    const [opening, closing] = ends || "()";
    const afterFrom = opening === "(" ? this.isAfter(from, unit) : this.isSameOrAfter(from, unit);
    return afterFrom && (closing === ")" ? this.isBefore(to, unit) : this.isSameOrBefore(to, unit));
  }

  diff(input, unitName, withFraction) {
    const other = new Moment(moment(input)._time, this._offset);
    const unit = unitNamed(unitName);
    const months = UNIT_MONTHS[unit];
    const days = { week: 7, day: 1 }[unit];
    let count;
    if (months) count = this._monthsAfter(other) / months;
    else if (days) count = (this._wall() - other._wall()) / (days * DAY);
    else count = (this._time - other._time) / (UNIT_LENGTHS[unit] ?? 1);
    return withFraction ? count : Math.trunc(count) + 0;
  }

  from(other, bare) { return durationBetween(moment(other), this).humanize(!bare); }
  to(other, bare) { return durationBetween(this, moment(other)).humanize(!bare); }
  fromNow(bare) { return this.from(now, bare); }
  toNow(bare) { return this.to(now, bare); }
  calendar(reference, formats) { return calendarText(this, reference, formats); }

  daysInMonth() { return daysInMonth(this.year(), this.month()); }
  isLeapYear() { return daysInMonth(this.year(), 1) === 29; }
  weeksInYear() { return weeksInYear(this.year(), LOCAL_WEEKS); }
  isoWeeksInYear() { return weeksInYear(this.year(), ISO_WEEKS); }

  utcOffset(offset, keepWall) {
    if (offset === undefined) return this._offset ?? localOffset(this._time);
    if (typeof offset === "string") return this._inZone(parseOffset(offset), keepWall);
    return this._inZone(Math.abs(offset) < 16 ? offset * 60 : offset, keepWall);
  }

  _inZone(offset, keepWall) {
    const wall = this._wall().getTime();
    this._offset = offset;
    return keepWall ? this._setWall(wall) : this;
  }

  utc(keepWall) { return this._inZone(0, keepWall); }
  local(keepWall) { return this._inZone(null, keepWall); }
  isUTC() { return this._offset === 0; }
  isLocal() { return this._offset === null; }
  isDST() { return [0, 5].some((month) => this.utcOffset() > this.clone().month(month).utcOffset()); }

  locale(name) {
    if (name === undefined) return "en";
    requireEnglish(name);
    return this;
  }
}

/** In the order in which `set` applies them. */
const GETTERS = {
  year: (wall) => wall.getUTCFullYear(),
  weekYear: (wall) => weekOf(wall, LOCAL_WEEKS).year,
  isoWeekYear: (wall) => weekOf(wall, ISO_WEEKS).year,
  dayOfYear: (wall) => Math.floor((wall - wallTime(wall.getUTCFullYear())) / DAY) + 1,
  week: (wall) => weekOf(wall, LOCAL_WEEKS).week,
  isoWeek: (wall) => weekOf(wall, ISO_WEEKS).week,
  quarter: (wall) => Math.floor(wall.getUTCMonth() / 3) + 1,
  month: (wall) => wall.getUTCMonth(),
  date: (wall) => wall.getUTCDate(),
  day: (wall) => wall.getUTCDay(),
  weekday: (wall) => modulo(wall.getUTCDay() - LOCAL_WEEKS.firstDay, 7),
  isoWeekday: (wall) => modulo(wall.getUTCDay() - 1, 7) + 1,
  hour: (wall) => wall.getUTCHours(),
  minute: (wall) => wall.getUTCMinutes(),
  second: (wall) => wall.getUTCSeconds(),
  millisecond: (wall) => wall.getUTCMilliseconds(),
};

/** Setting a field moves the moment by the difference. */
function setField(at, unit, value) {
  if (typeof value === "string" && /^[a-z]/i.test(value)) {
    value = indexOfName(unit === "month" ? MONTHS : WEEKDAYS, value);
    if (unit === "weekday") value = modulo(value - LOCAL_WEEKS.firstDay, 7);
    if (unit === "isoWeekday") value = modulo(value - 1, 7) + 1;
  }
  const change = Math.trunc(value) - at[unit]();
  if (Number.isNaN(change)) return at;
  if (unit === "weekYear" || unit === "isoWeekYear") {
    const weeks = unit === "weekYear" ? LOCAL_WEEKS : ISO_WEEKS;
    const { year, week } = weekOf(at._wall(), weeks);
    const days = (firstWeekStart(year + change, weeks) - firstWeekStart(year, weeks)) / DAY;
    return at._addDays(days + 7 * Math.min(weeksInYear(year + change, weeks) - week, 0));
  }
  const months = UNIT_MONTHS[unit];
  if (months) return at._addMonths(change * months);
  if (unit in UNIT_LENGTHS) return at._setWall(at._wall().getTime() + change * UNIT_LENGTHS[unit]);
  return at._addDays(unit === "week" || unit === "isoWeek" ? change * 7 : change);
}

for (const [unit, read] of Object.entries(GETTERS)) {
  Moment.prototype[unit] = Moment.prototype[`${unit}s`] = function (value) {
    if (value !== undefined && value !== null) return setField(this, unit, value);
    return this.isValid() ? read(this._wall()) : NaN;
  };
}

/** Fields that are missing before the first given one are today's; later ones are the least. */
function fromFields(values, offset) {
  const today = new Moment(now, offset).toArray();
  const fields = FIELDS.map((_, at) => (values[at] == null ? undefined : Number(values[at])));
  for (let at = 0; at < 3 && fields[at] === undefined; at++) fields[at] = today[at];
  const [year, month = 0, date = 1, hour = 0, minute = 0, second = 0, millisecond = 0] = fields;
  const isInRange = (value, least, most) => value >= least && value <= most;
  const isPossible =
    isInRange(month, 0, 11) && isInRange(date, 1, daysInMonth(year, month)) &&
    isInRange(hour, 0, minute + second + millisecond ? 23 : 24) &&
    isInRange(minute, 0, 59) && isInRange(second, 0, 59) && isInRange(millisecond, 0, 999);
  const wall = isPossible ? wallTime(year, month, date, hour, minute, second, millisecond) : NaN;
  return new Moment(0, offset)._setWall(wall);
}

function createMoment(offset, input, format, ...options) {
  if (input instanceof Moment) return new Moment(input._time, offset ?? input._offset);
  if (input === null || input === "") return new Moment(NaN, offset);
  if (input instanceof SystemDate) return new Moment(input.getTime(), offset);
  if (format && format !== true) {
    if (typeof options[0] === "string") requireEnglish(options[0]);
    return parseFormatted(String(input), format, options.includes(true), offset);
  }
  if (typeof input === "number") return new Moment(Math.trunc(input), offset);
  if (typeof input === "string") return parseUnformatted(input, format === true, offset);
  if (input === undefined) return new Moment(now, offset);
  if (typeof input !== "object") return new Moment(NaN, offset);
  if (Object.keys(input).length === 0) return new Moment(now, offset);
  if (Array.isArray(input)) return fromFields(input, offset);
  const given = Object.fromEntries(Object.keys(input).map((key) => [unitNamed(key), input[key]]));
  given.date = given.day ?? given.date;
  return fromFields(FIELDS.map((name) => given[name]), offset);
}

function moment(...values) {
  return createMoment(null, ...values);
}

/** An invalid moment wins. */
function extremeMoment(values, wins) {
  const moments = values.flat();
  if (moments.length === 0) return moment();
  return moments.reduce((best, each) => (!each.isValid() || wins(each, best) ? each : best));
}

globalThis.moment = Object.assign(moment, {
  ISO_8601: Symbol("ISO 8601"),
  fn: Moment.prototype,
  utc: (...values) => createMoment(0, ...values),
  unix: (seconds) => moment(seconds * 1000),
  now: () => now,
  invalid: () => new Moment(NaN),
  isMoment: (value) => value instanceof Moment,
  isDate: (value) => value instanceof SystemDate,
  min: (...values) => extremeMoment(values, (each, best) => each.isBefore(best)),
  max: (...values) => extremeMoment(values, (each, best) => each.isAfter(best)),
  locale: (name = "en") => moment().locale(name).locale(),
});
