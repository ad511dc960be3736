//! A CronJob's schedule, as the API server's parser (robfig/cron) reads it.

const DESCRIPTORS: [&str; 7] = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

/// For each field, its least and greatest value, and the names of its values from the least on.
const FIELDS: [(u32, u32, &[&str]); 5] = [(0, 59, &[]), (0, 23, &[]), (1, 31, &[]), (1, 12, &MONTHS), (0, 6, &DAYS)];

pub fn is_schedule(text: &str) -> bool {
    if text.starts_with('@') {
        return DESCRIPTORS.contains(&text) || text.starts_with("@every ");
    }
    let fields: Vec<&str> = text.split_whitespace().collect();
    fields.len() == FIELDS.len()
        && fields.iter().zip(FIELDS).all(|(field, bounds)| {
            field.split(',').filter(|range| !range.is_empty()).all(|range| is_range(range, bounds))
        })
}

fn is_range(text: &str, (least, greatest, names): (u32, u32, &[&str])) -> bool {
    let (range, step) = text.split_once('/').unwrap_or((text, "1"));
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let value = |word: &str| {
        let named = (least..).zip(names).find(|(_, name)| name.eq_ignore_ascii_case(word));
        named.map(|(value, _)| value).or_else(|| word.parse().ok())
    };
    let is_within = |(first, last): (u32, u32)| least <= first && first <= last && last <= greatest;
    step.parse::<u64>().is_ok_and(|step| step > 0)
        && (matches!(first, "*" | "?") || value(first).zip(value(last)).is_some_and(is_within))
}
