// Moment's durations, and their wording as in "in 3 days".

// The calendar repeats after 146,097 days, which are 4,800 months.
const inMonths = (days) => (days * 4800) / 146097;
const inDays = (months) => (months * 146097) / 4800;
const ISO_DURATION =
  /^([+-])?P(?:([-+]?[\d.]+)Y)?(?:([-+]?[\d.]+)M)?(?:([-+]?[\d.]+)W)?(?:([-+]?[\d.]+)D)?(?:T(?:([-+]?[\d.]+)H)?(?:([-+]?[\d.]+)M)?(?:([-+]?[\d.]+)S)?)?$/;
const CLOCK_DURATION = /^([+-])?(?:(\d*)[. ])?(\d+):(\d+)(?::(\d+(?:\.\d*)?))?$/;

/** Months, days and time are kept apart, because their lengths vary. */
class Duration {
  constructor(months, days, milliseconds) {
    this._months = months;
    this._days = days;
    this._milliseconds = milliseconds;
  }

  isValid() { return !Number.isNaN(this._months + this._days + this._milliseconds); }
  clone() { return new Duration(this._months, this._days, this._milliseconds); }
  add(amount, unit) { return this._combine(duration(amount, unit), (own, other) => own + other); }
  subtract(amount, unit) { return this._combine(duration(amount, unit), (own, other) => own - other); }
  abs() { return this._combine(this, Math.abs); }
  valueOf() { return this.as("millisecond"); }

  _combine(other, operation) {
    for (const part of Object.keys(this)) this[part] = operation(this[part], other[part]);
    return this;
  }

  as(unitName) {
    const unit = unitNamed(unitName);
    const months = UNIT_MONTHS[unit];
    if (months) return (this._months + inMonths(this._days + this._milliseconds / DAY)) / months;
    const days = this._days + Math.round(inDays(this._months));
    const length = { week: 7 * DAY, day: DAY, ...UNIT_LENGTHS }[unit];
    return (days * DAY + this._milliseconds) / length;
  }

  /** That part of it, once the larger units are taken out. */
  get(unitName) {
    const allDays = this._days + Math.trunc(this._milliseconds / DAY);
    const monthsOfDays = Math.trunc(inMonths(allDays));
    const days = allDays - Math.sign(allDays) * Math.ceil(inDays(Math.abs(monthsOfDays)));
    const months = this._months + monthsOfDays;
    const time = (unit, most) => Math.trunc(this._milliseconds / UNIT_LENGTHS[unit]) % most;
    return 0 + {
      year: Math.trunc(months / 12), month: months % 12, week: Math.trunc(days / 7), day: days,
      hour: time("hour", 24), minute: time("minute", 60), second: time("second", 60),
      millisecond: this._milliseconds % 1000,
    }[unitNamed(unitName)];
  }

  humanize(withDirection) {
    if (!this.isValid()) return "Invalid date";
    const size = this.clone().abs();
    const limits = { second: 45, minute: 45, hour: 22, day: 26, month: 11, year: Infinity };
    const unit = Object.keys(limits).find((each) => Math.round(size.as(each)) < limits[each]);
    const count = Math.round(size.as(unit));
    let words = `${count} ${unit}s`;
    if (unit === "second") words = "a few seconds";
    else if (count <= 1) words = unit === "hour" ? "an hour" : `a ${unit}`;
    if (!withDirection) return words;
    return this.valueOf() > 0 ? `in ${words}` : `${words} ago`;
  }
}

for (const unit of ["year", "quarter", "month", "week", "day", ...Object.keys(UNIT_LENGTHS)]) {
  Duration.prototype[`as${unit[0].toUpperCase()}${unit.slice(1)}s`] = function () { return this.as(unit); };
  Duration.prototype[`${unit}s`] = function () { return this.get(unit); };
}

function amountsInText(text) {
  const forms = [[ISO_DURATION, ["y", "M", "w", "d", "h", "m", "s"]], [CLOCK_DURATION, ["d", "h", "m", "s"]]];
  for (const [pattern, units] of forms) {
    const [whole, sign, ...numbers] = pattern.exec(text) ?? [];
    if (whole) return Object.fromEntries(units.map((unit, at) => [unit, (sign === "-" ? -1 : 1) * (numbers[at] || 0)]));
  }
  return {};
}

function duration(input, unit) {
  if (input instanceof Duration) return input.clone();
  let amounts = input ?? {};
  if (typeof input === "string" && Number.isNaN(Number(input))) amounts = amountsInText(input);
  else if (typeof amounts !== "object") amounts = { [unit ?? "ms"]: input };
  const total = new Duration(0, 0, 0);
  for (const [name, amount] of Object.entries(amounts)) {
    const each = unitNamed(name);
    const count = Number(amount) || 0;
    total._months += count * (UNIT_MONTHS[each] ?? 0);
    total._days += count * ({ week: 7, isoWeek: 7, day: 1 }[each] ?? 0);
    total._milliseconds += count * (UNIT_LENGTHS[each] ?? 0);
  }
  return total;
}

/** In whole months, and the time that is left over. */
function durationBetween(from, to) {
  if (!from.isValid() || !to.isValid()) return new Duration(NaN, NaN, NaN);
  if (to < from) return new Duration(0, 0, 0).subtract(durationBetween(to, from));
  let months = (to.year() - from.year()) * 12 + to.month() - from.month();
  if (from.clone()._addMonths(months) > to) months--;
  return new Duration(months, 0, to - from.clone()._addMonths(months));
}

Object.assign(moment, { duration, isDuration: (value) => value instanceof Duration });
