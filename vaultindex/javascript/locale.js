// quickjs has no Intl, and ignores locales and options. These give what Obsidian does in US English.

const MOST_KEYS = 20_000;
/** Which of a key's letters, accents and case count. */
const LEVELS = { base: [0], accent: [0, 1], case: [0, 2], variant: [0, 1, 2] };
const collationKeys = new Map();

function keyLevels(text, numeric) {
  const name = `${numeric} ${text}`;
  if (!collationKeys.has(name)) {
    if (collationKeys.size > MOST_KEYS) collationKeys.clear();
    const key = collationKey(wellFormed(text).replaceAll("\0", ""), numeric);
    collationKeys.set(name, key.split("\x01"));
  }
  return collationKeys.get(name);
}

function compareTexts(texts, options) {
  const { numeric, sensitivity = "variant", ignorePunctuation, caseFirst } = options ?? {};
  const [first, second] = texts.map((text) =>
    keyLevels(ignorePunctuation ? text.replace(/[\p{P}\s]/gu, "") : text, Boolean(numeric)),
  );
  const level = LEVELS[sensitivity].find((each) => first[each] !== second[each]);
  if (level === undefined) return 0;
  const order = first[level] < second[level] ? -1 : 1;
  return level === 2 && caseFirst === "upper" ? -order : order;
}

String.prototype.localeCompare = function (other, _locale, options) {
  return compareTexts([String(this), String(other)], options);
};

function dateTimePattern(options) {
  const pick = (name, tokens) => tokens[options[name]];
  const weekday = pick("weekday", { long: "dddd", short: "ddd" });
  const monthName = pick("month", { long: "MMMM", short: "MMM" });
  const month = pick("month", { numeric: "M", "2-digit": "MM" });
  const day = pick("day", { numeric: "D", "2-digit": "DD" });
  const year = pick("year", { numeric: "YYYY", "2-digit": "YY" });
  const joined = (parts, gap) => parts.filter(Boolean).join(gap);
  const date = monthName
    ? joined([joined([monthName, day], " "), year], day ? ", " : " ")
    : joined([month, day, year], "/");
  const is12 = options.hour12 !== false;
  const hour = pick("hour", is12 ? { numeric: "h", "2-digit": "hh" } : { numeric: "HH", "2-digit": "HH" });
  const clock = joined([hour, options.minute && "mm", options.second && "ss"], ":");
  return joined([weekday, date, joined([clock, hour && is12 && "A"], " ")], ", ");
}

const NUMERIC_DATE = { year: "numeric", month: "numeric", day: "numeric" };
const NUMERIC_TIME = { hour: "numeric", minute: "numeric", second: "numeric" };

const DIGITS = ["numeric", "2-digit"];
const DATE_OPTIONS = {
  weekday: ["long", "short"],
  month: ["long", "short", ...DIGITS],
  ...Object.fromEntries(["year", "day", "hour", "minute", "second"].map((name) => [name, DIGITS])),
  hour12: [true, false],
};

/** The options that are set. `supported` lists the values of each, so that none is ignored. */
function checkedOptions(locales, options, supported, advice) {
  // Of a list, the first counts, and an empty one means the default.
  requireEnglish([locales].flat()[0] ?? undefined);
  const given = Object.entries(options ?? {}).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!supported[name]?.includes(value)) {
      throw new RangeError(`the option ${name}: ${stringify(value)} is not available; use ${advice}`);
    }
  }
  return Object.fromEntries(given);
}

function localeDateText(date, locales, options, usual) {
  const given = checkedOptions(locales, options, DATE_OPTIONS, "moment's format");
  return moment(date).format(dateTimePattern(given) || dateTimePattern({ ...given, ...usual }));
}

for (const [name, usual] of Object.entries({
  toLocaleDateString: NUMERIC_DATE,
  toLocaleTimeString: NUMERIC_TIME,
  toLocaleString: { ...NUMERIC_DATE, ...NUMERIC_TIME },
})) {
  SystemDate.prototype[name] = function (locale, options) {
    return localeDateText(this, locale, options, usual);
  };
}

const CURRENCY_SIGNS = { USD: "$", EUR: "€", GBP: "£", JPY: "¥", INR: "₹", CAD: "CA$", AUD: "A$" };
const COUNTS = [...Array(21).keys()];
const NUMBER_OPTIONS = {
  style: ["decimal", "percent", "currency"],
  currency: Object.keys(CURRENCY_SIGNS),
  minimumIntegerDigits: COUNTS.slice(1),
  minimumFractionDigits: COUNTS,
  maximumFractionDigits: COUNTS,
  useGrouping: [true, false],
};

/** The digits of `size` × 10^`places`. Intl rounds a number as it is written, unlike toFixed. */
function roundedDigits(size, places) {
  const [mantissa, exponent = 0] = String(size).split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  const shift = BigInt(Number(exponent) + places - fraction.length);
  const digits = BigInt(whole + fraction);
  return String(shift < 0 ? (digits + 10n ** -shift / 2n) / 10n ** -shift : digits * 10n ** shift);
}

function unsignedText(size, options) {
  const { style, currency, minimumIntegerDigits = 1, useGrouping = true } = options;
  const cents = currency === "JPY" ? 0 : 2;
  const [usualLeast, usualMost] = { currency: [cents, cents], percent: [0, 0] }[style] ?? [0, 3];
  const most = options.maximumFractionDigits ?? Math.max(usualMost, options.minimumFractionDigits ?? 0);
  const least = options.minimumFractionDigits ?? Math.min(usualLeast, most);
  if (least > most) throw new RangeError("maximumFractionDigits is less than minimumFractionDigits");
  if (!Number.isFinite(Number(size))) return size > 0 ? "∞" : "NaN";
  const places = style === "percent" ? most + 2 : most;
  const digits = roundedDigits(size, places).padStart(most + minimumIntegerDigits, "0");
  const whole = digits.slice(0, digits.length - most);
  const fraction = digits.slice(whole.length).replace(/0+$/, "").padEnd(least, "0");
  return (useGrouping ? whole.replace(/\B(?=(\d{3})+$)/g, ",") : whole) + (fraction && `.${fraction}`);
}

function localeNumberText(value, locales, options) {
  const given = checkedOptions(locales, options, NUMBER_OPTIONS, "toFixed");
  const symbol = given.style === "currency" ? CURRENCY_SIGNS[given.currency] : "";
  if (symbol === undefined) throw new TypeError('the style "currency" needs the option currency');
  const number = typeof value === "bigint" ? value : Number(value);
  const sign = number < 0 || Object.is(number, -0) ? "-" : "";
  return sign + symbol + unsignedText(sign ? -number : number, given) + (given.style === "percent" ? "%" : "");
}

Number.prototype.toLocaleString = BigInt.prototype.toLocaleString = function (locales, options) {
  return localeNumberText(this.valueOf(), locales, options);
};

Array.prototype.toLocaleString = function (locales, options) {
  return this.map((item) => item?.toLocaleString(locales, options)).join();
};

globalThis.Intl = {
  NumberFormat: function (locales, options) {
    return { format: (value) => localeNumberText(value, locales, options) };
  },
  Collator: function (_locale, options) {
    return { compare: (first, second) => compareTexts([String(first), String(second)], options) };
  },
  DateTimeFormat: function (locale, options) {
    return { format: (date = now) => localeDateText(date, locale, options, NUMERIC_DATE) };
  },
};
