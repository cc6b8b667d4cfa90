// Recognizes columns that are no measurements: identifiers by their name; dates and quantities by their cells.

const NUMBER_WORD = "(?:no|nr|num|number|code)";
const ID_NAME_PATTERN = new RegExp(
  `(?:^| )(?:id|uid|uuid|guid|identifier|identification)(?: ?${NUMBER_WORD})?(?: \\d+)?$` +
    `|^(?:index|idx|row ?(?:id|${NUMBER_WORD}|names?)?|unnamed \\d+)$`,
);
const ENTITY_WORD =
  "(?:serial|record|case|sample|subject|patient|participant|respondent|customer|user|student|employee|account|order|invoice)";
const POSSIBLE_ID_NAME_PATTERN = new RegExp(`^id |(?:^| )${ENTITY_WORD} ?(?:id|${NUMBER_WORD})(?: ${NUMBER_WORD})?$`);
/** Every name that matches either pattern has one of these, so other names need no splitting into words. */
const ID_FRAGMENT_PATTERN = /id|index|row|unnamed|n[or]|num|code/i;

const COUNTER_NAME_PATTERN =
  /^(?:[int#]|n[or]\.?|num|number|rank|obs|case|item|sample|subject|trial|run|step|epoch|time|hour|day|week|month|year)$/i;

const UNITS = [
  "[nµμumcdk]?m[23²³]?|in|ft|yd|mi|px|ha",
  "[nµμumk]?g|lbs?|oz|[µμumcd]?[lL]|[µμum]?mol",
  "[nµμum]?s|sec|min|h|hrs?|yrs?|(?:second|minute|hour|day|week|month|year)s",
  "°[CF]?|[hkM]?Pa|bar|psi|mmHg|[kMG]?Hz|[mk]?[VW]h?|mAh?|kcal|kJ|hp|dB|[kKMGT]B|mph|rpm|bpm|ppm",
].join("|");
const QUANTITY_PATTERN = new RegExp(String.raw`^[+\-−]?\d[\d.,]*\s?(?:${UNITS})(?:/(?:${UNITS}))?$`);

const MONTH = String.raw`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?`;
const DATE_FORMS = [
  String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?`,
  String.raw`\d\d?([-/])\d\d?\1\d\d(?:\d\d)?`,
  String.raw`\d\d?\. ?\d\d?\. ?\d\d(?:\d\d)?`,
  String.raw`(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])`,
  String.raw`\d\d?/(?:19|20)\d\d`,
  String.raw`\d\d?[-/. ]*${MONTH}(?:[-/, ]*\d{2,4})?`,
  String.raw`${MONTH}[-/ ]\d{1,4}(?:st|nd|rd|th)?(?:[-/, ]+\d{2,4})?`,
];
const TIME = String.raw`\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:[a-z]{1,4}|[+-]\d\d(?::?\d\d)?))?`;
const WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ";
const DATE_PATTERN = new RegExp(`^(?:(?:${WEEKDAY})?(?:${DATE_FORMS.join("|")})(?:[T, ]+${TIME})?|${TIME})$`, "i");

/** Returns whether a name is an identifier's (`ID_Number`, `userId`), or may be one (`id_patient`, `case_no`). */
export function matchIdentifierName(name: string): "certain" | "possible" | undefined {
  if (!ID_FRAGMENT_PATTERN.test(name)) return undefined;
  const words = name
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=ID)(?=[A-Z][a-z])/g, " ")
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, " ")
    .trim();
  if (ID_NAME_PATTERN.test(words)) return "certain";
  return POSSIBLE_ID_NAME_PATTERN.test(words) ? "possible" : undefined;
}

/** Whether a column that counts from 1 could have this name. */
export function isCounterName(name: string): boolean {
  return COUNTER_NAME_PATTERN.test(name.trim()) || matchIdentifierName(name) !== undefined;
}

/** Whether normalized text is a number with a unit of measurement, such as `11 mm`. */
export function isQuantityText(text: string): boolean {
  return QUANTITY_PATTERN.test(text);
}

/** Whether normalized text is a date, a time of day, or both. */
export function isDateText(text: string): boolean {
  return DATE_PATTERN.test(text);
}
