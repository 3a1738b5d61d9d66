// Moments as text, and text as moments.

const MONTHS =
  "January February March April May June July August September October November December".split(" ");
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const SHORTHANDS = {
  LT: "h:mm A", LTS: "h:mm:ss A", L: "MM/DD/YYYY", l: "M/D/YYYY",
  LL: "MMMM D, YYYY", LLL: "MMMM D, YYYY h:mm A", LLLL: "dddd, MMMM D, YYYY h:mm A",
  ll: "MMM D, YYYY", lll: "MMM D, YYYY h:mm A", llll: "ddd, MMM D, YYYY h:mm A",
};
const PIECE = new RegExp(
  "\\[([^[]*)\\]|(\\\\?)(?:(LTS?|L{1,4}|l{1,4})|(DDDo|[MDdwWQ]o|M{1,4}|D{1,4}|d{1,4}|Y{4,6}|YY?" +
    "|y{1,4}|gg(?:ggg?)?|GG(?:GGG?)?|ww?|WW?|HH?|hh?|kk?|mm?|ss?|S{1,9}|ZZ?|zz?|[QeEAaXx]))|\\\\?([^])",
  "g",
);
/** The field that each letter stands for. */
const TOKEN_FIELDS = {
  Y: "year", y: "year", Q: "quarter", M: "month", D: "date", d: "day", e: "weekday",
  E: "isoWeekday", w: "week", W: "isoWeek", g: "weekYear", G: "isoWeekYear", H: "hour", h: "hour",
  k: "hour", m: "minute", s: "second", S: "millisecond", a: "meridiem", A: "meridiem",
  Z: "offset", z: "zone", X: "seconds", x: "milliseconds",
};
const piecesByPattern = new Map();

function requireEnglish(locale) {
  if (locale !== undefined && locale !== "default" && !/^en(-us)?$/i.test(locale)) {
    throw new RangeError(`dates and numbers are written in US English only, not in "${locale}"`);
  }
}

function indexOfName(names, text) {
  const index = names.findIndex((name) => name.toLowerCase().startsWith(text.toLowerCase()));
  return index < 0 ? NaN : index;
}

/** Each is `{token, field}`, or `{text}` for literal text. */
function piecesOf(pattern) {
  if (!piecesByPattern.has(pattern)) {
    const pieces = [...pattern.matchAll(PIECE)].flatMap((match) => {
      const [, bracketed, escape, shorthand, token, other] = match;
      if (escape || !(shorthand || token)) return { text: bracketed ?? other ?? shorthand ?? token };
      if (shorthand) return piecesOf(SHORTHANDS[shorthand]);
      return { token, field: token.startsWith("DDD") ? "dayOfYear" : TOKEN_FIELDS[token[0]] };
    });
    piecesByPattern.set(pattern, pieces);
  }
  return piecesByPattern.get(pattern);
}

const padded = (number, length) => String(number).padStart(length, "0");
const isMonthName = (token) => token.startsWith("MMM");
const isWeekdayName = (token) => token.startsWith("dd");
const nameAs = (token, name) => (token.length === 4 ? name : name.slice(0, token.length));

function ordinal(number) {
  const isTeen = Math.floor(number / 10) % 10 === 1;
  return number + ((!isTeen && { 1: "st", 2: "nd", 3: "rd" }[number % 10]) || "th");
}

function tokenText(at, wall, token, field) {
  switch (field) {
    case "seconds": return at.unix();
    case "milliseconds": return at.valueOf();
    case "zone": return at._offset === null ? "" : "UTC";
    case "meridiem": return (token === "A" ? ["AM", "PM"] : ["am", "pm"])[wall.getUTCHours() < 12 ? 0 : 1];
    case "offset": {
      const minutes = Math.abs(at.utcOffset());
      const parts = [padded(Math.floor(minutes / 60), 2), padded(minutes % 60, 2)];
      return (at.utcOffset() < 0 ? "-" : "+") + parts.join(token === "Z" ? ":" : "");
    }
  }
  const number = GETTERS[field](wall) + (field === "month" ? 1 : 0);
  if (token.endsWith("o")) return ordinal(number);
  if (isMonthName(token)) return nameAs(token, MONTHS[number - 1]);
  if (isWeekdayName(token)) return nameAs(token, WEEKDAYS[number]);
  if (token === "YY" || token === "gg" || token === "GG") return padded(number % 100, 2);
  if (field === "dayOfYear") return padded(number, token === "DDD" ? 1 : 3);
  if (field === "millisecond") return padded(number, 3).padEnd(9, "0").slice(0, token.length);
  if (token[0] === "h") return padded(number % 12 || 12, token.length);
  if (token[0] === "k") return padded(number || 24, token.length);
  return padded(number, token.length);
}

function formatMoment(at, pattern) {
  if (!at.isValid()) return "Invalid date";
  pattern ||= at.isUTC() ? "YYYY-MM-DDTHH:mm:ss[Z]" : "YYYY-MM-DDTHH:mm:ssZ";
  const wall = at._wall();
  let written = "";
  for (const { text, token, field } of piecesOf(pattern)) {
    written += token ? tokenText(at, wall, token, field) : text;
  }
  return written;
}

function calendarText(at, reference, formats) {
  if (reference?.constructor === Object && /same|next|last/.test(Object.keys(reference).join())) {
    [reference, formats] = [undefined, reference];
  }
  const today = moment(reference ?? undefined);
  const days = at.diff(today.clone().startOf("day"), "days", true);
  const [, name, usual] = [
    [-6, "sameElse", "L"],
    [-1, "lastWeek", "[Last] dddd [at] LT"],
    [0, "lastDay", "[Yesterday at] LT"],
    [1, "sameDay", "[Today at] LT"],
    [2, "nextDay", "[Tomorrow at] LT"],
    [7, "nextWeek", "dddd [at] LT"],
  ].find(([limit]) => days < limit) ?? [0, "sameElse", "L"];
  const chosen = formats?.[name];
  return at.format((typeof chosen === "function" ? chosen.call(at, today) : chosen) || usual);
}

function parseOffset(text) {
  const match = /([+-])(\d\d):?(\d\d)?$/.exec(text);
  if (!match) return 0;
  return (match[1] === "-" ? -1 : 1) * (Number(match[2]) * 60 + Number(match[3] ?? 0));
}

function tokenPattern(token, field, strict) {
  if (isMonthName(token) || isWeekdayName(token)) {
    const lengths = isMonthName(token) ? ["MMMM", "MMM"] : ["dddd", "ddd", "dd"];
    const names = isMonthName(token) ? MONTHS : WEEKDAYS;
    return (strict ? [token] : lengths).flatMap((each) => names.map((name) => nameAs(each, name))).join("|");
  }
  if (token.endsWith("o")) return strict ? "\\d{1,3}(?:st|nd|rd|th)" : "\\d{1,2}(?:st|nd|rd|th)?";
  const special = {
    meridiem: "[ap]\\.?m?\\.?", offset: "Z|[+-]\\d\\d(?::?\\d\\d)?", zone: "",
    seconds: "[+-]?\\d+(?:\\.\\d{1,3})?", milliseconds: "[+-]?\\d+", millisecond: "\\d+",
    quarter: "\\d", dayOfYear: strict && token === "DDDD" ? "\\d{3}" : "\\d{1,3}",
  }[field];
  if (special !== undefined) return special;
  const most = token.length > 2 || /[Yy]/.test(token) && token !== "YY" ? 4 : 2;
  return strict && token.length > 1 ? `\\d{${most}}` : `\\d{1,${most}}`;
}

function tokenValue(token, field, text) {
  if (isMonthName(token)) return indexOfName(MONTHS, text) + 1;
  if (isWeekdayName(token)) return indexOfName(WEEKDAYS, text);
  if (field === "meridiem") return text[0].toLowerCase();
  if (field === "offset") return parseOffset(text);
  if (field === "millisecond") return Math.trunc(Number(`0.${text}`) * 1000);
  const number = parseFloat(text);
  const isShortYear = /year/i.test(field) && field !== "dayOfYear" && (token.length === 2 || text.length === 2);
  return isShortYear ? number + (number > 68 ? 1900 : 2000) : number;
}

/** Unless `strict`, each token takes the next text that fits it, wherever that is. */
function readTokens(text, pattern, strict) {
  const found = {};
  let rest = text;
  let misses = 0;
  for (const { text: literal, token, field } of piecesOf(pattern)) {
    const source = token ? tokenPattern(token, field, strict) : RegExp.escape(literal);
    const match = new RegExp(source, token ? "i" : "").exec(rest);
    if (match) {
      if (token) found[field] = tokenValue(token, field, match[0]);
      misses += match.index;
      rest = rest.slice(match.index + match[0].length);
    } else if (token || strict) {
      misses += 10;
    }
  }
  return { found, misses: misses + rest.length };
}

/** The wall time of midnight on a day that is given by its week, or undefined. */
function dayInWeek(found) {
  const isIso = [found.isoWeekYear, found.isoWeek, found.isoWeekday].some((n) => n !== undefined);
  const weeks = isIso ? ISO_WEEKS : LOCAL_WEEKS;
  const givenYear = isIso ? found.isoWeekYear : found.weekYear;
  const givenWeek = isIso ? found.isoWeek : found.week;
  if (found.day > 6) return NaN;
  const inWeek = found.day === undefined ? found.weekday : modulo(found.day - weeks.firstDay, 7);
  const weekday = isIso ? (found.isoWeekday ?? 1) - 1 : inWeek;
  if (!isIso && (givenYear ?? givenWeek ?? weekday) === undefined) return undefined;
  const present = weekOf(moment()._wall(), weeks);
  const year = givenYear ?? found.year ?? present.year;
  const week = givenWeek ?? (isIso ? 1 : present.week);
  if (week < 1 || week > weeksInYear(year, weeks) || weekday < 0 || weekday > 6) return NaN;
  return firstWeekStart(year, weeks) + ((week - 1) * 7 + (weekday ?? 0)) * DAY;
}

function fromTokens(found, offset) {
  if (Object.keys(found).length === 0) return new Moment(NaN, offset);
  const time = found.milliseconds ?? found.seconds * 1000;
  if (!Number.isNaN(time)) return new Moment(time, offset);
  const month = found.month ?? found.quarter * 3 - 2;
  let day = [found.year, Number.isNaN(month) ? undefined : month - 1, found.date];
  if (found.dayOfYear !== undefined) {
    const year = found.year ?? moment().year();
    day = new Moment(wallTime(year, 0, found.dayOfYear), 0).toArray().slice(0, 3);
    if (day[0] !== year) return new Moment(NaN, offset);
  } else if (day[1] === undefined && day[2] === undefined && dayInWeek(found) !== undefined) {
    day = new Moment(dayInWeek(found), 0).toArray().slice(0, 3);
  }
  let { hour } = found;
  if (found.meridiem === "p" && hour < 12) hour += 12;
  if (found.meridiem === "a" && hour === 12) hour = 0;
  const at = fromFields([...day, hour, found.minute, found.second, found.millisecond], found.offset ?? offset);
  const isOtherWeekday = found.day !== undefined && found.day !== at.day();
  return new Moment(isOtherWeekday ? NaN : at._time, offset);
}

/** Of several formats, the one that fits best. */
function parseFormatted(text, formats, strict, offset) {
  let best = { at: new Moment(NaN, offset), misses: Infinity };
  for (const format of [formats].flat()) {
    const isIso = format === moment.ISO_8601;
    const { found, misses } = isIso ? { misses: 0 } : readTokens(text, format, strict);
    const at = isIso ? parseUnformatted(text, true, offset) : fromTokens(found, offset);
    if (at.isValid() && misses < best.misses && !(strict && misses)) best = { at, misses };
  }
  return best.at;
}

const ISO_TEXT = new RegExp(
  "^\\s*(\\d{4})(?:-?(\\d\\d)(?:-?(\\d\\d))?|-?W(\\d\\d)(?:-?(\\d))?|-?(\\d{3}))?" +
    "(?:[T ](\\d\\d)(?::?(\\d\\d)(?::?(\\d\\d)(?:[.,](\\d+))?)?)?\\s*(Z|[+-]\\d\\d(?::?\\d\\d)?)?)?$",
);
const ISO_TOKENS = ["YYYY", "MM", "DD", "WW", "E", "DDDD", "HH", "mm", "ss", "SSS", "Z"];

function parseUnformatted(text, onlyIso, offset) {
  const match = ISO_TEXT.exec(text);
  if (!match) return new Moment(onlyIso ? NaN : SystemDate.parse(text), offset);
  const found = {};
  ISO_TOKENS.forEach((token, at) => {
    const { field } = piecesOf(token)[0];
    if (match[at + 1] !== undefined) found[field] = tokenValue(token, field, match[at + 1]);
  });
  return fromTokens(found, offset);
}

function nameList(names, token) {
  return (index) => {
    const written = names.map((name) => nameAs(token, name));
    return typeof index === "number" ? written[index] : written;
  };
}

Object.assign(moment, {
  months: nameList(MONTHS, "MMMM"),
  monthsShort: nameList(MONTHS, "MMM"),
  weekdays: nameList(WEEKDAYS, "dddd"),
  weekdaysShort: nameList(WEEKDAYS, "ddd"),
  weekdaysMin: nameList(WEEKDAYS, "dd"),
});
