//! Suggestions for a mistyped name.

use std::sync::OnceLock;

use smol_str::SmolStr;

use crate::base::order::Order;

/// A word that is shorter than this is a part of too many names.
const SHORTEST_PART: usize = 4;

/// Up to one wrong letter in four, and at most three.
fn max_distance(word: &str) -> usize {
    (word.len() / 4).clamp(1, 3)
}

/// The name in `known` that `word` is a typo of. To look many words up among many names, use a [`SpellingIndex`].
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (lower, limit) = (word.to_lowercase(), max_distance(word));
    let length = lower.chars().count();
    let if_close = |name: &'a str| {
        let other = Some(name.to_lowercase()).filter(|other| other.chars().count().abs_diff(length) <= limit)?;
        Some((strsim::damerau_levenshtein(&lower, &other), name)).filter(|(distance, _)| *distance <= limit)
    };
    known.into_iter().filter(|name| *name != word).filter_map(if_close).min().map(|(_, name)| name)
}

/// A question that offers the [`closest`] name, or else the shortest that `word` is a part of.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let (known, lower): (Vec<&str>, _) = (known.into_iter().collect(), word.to_lowercase());
    let longer =
        known.iter().copied().filter(|name| word.len() >= SHORTEST_PART && name.to_lowercase().contains(&lower));
    closest(word, known.iter().copied()).or_else(|| longer.min_by_key(|name| name.len())).map(question)
}

fn question(meant: &str) -> String {
    format!("did you mean `{meant}`?")
}

/// Finds what [`closest`] finds, without measuring the distance to each name.
pub struct SpellingIndex {
    /// Each name in lower case, its position among those given, and the name itself. They are sorted, so that the
    /// names with one prefix stand together and can be ruled out together.
    names: Vec<(Vec<char>, usize, SmolStr)>,
    /// Each suffix of each name, as the name's place in `names` and the suffix's start, sorted by their letters.
    suffixes: OnceLock<Vec<(usize, usize)>>,
}

impl SpellingIndex {
    pub fn new<'a>(known: impl IntoIterator<Item = &'a str>) -> Self {
        let entry = |(position, name): (usize, &'a str)| (letters(name), position, SmolStr::from(name));
        let mut names: Vec<_> = known.into_iter().enumerate().map(entry).collect();
        names.sort_unstable();
        names.dedup_by(|one, other| one.2 == other.2);
        Self { names, suffixes: OnceLock::new() }
    }

    pub fn closest(&self, word: &str) -> Option<&str> {
        self.closest_where(word, |_| true)
    }

    /// The closest of the names that pass `is_wanted`.
    pub fn closest_where(&self, word: &str, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
        let lower = letters(word);
        // A search for few edits rules out the most, so those come first.
        (0..=max_distance(word)).find_map(|limit| {
            self.within(&lower, limit).into_iter().filter(|name| *name != word && is_wanted(name)).min()
        })
    }

    /// As [`did_you_mean`].
    pub fn did_you_mean(&self, word: &str) -> Option<String> {
        self.closest(word).or_else(|| self.shortest_with(word)).map(question)
    }

    fn shortest_with(&self, word: &str) -> Option<&str> {
        if word.len() < SHORTEST_PART {
            return None;
        }
        let text = |&(place, start): &(usize, usize)| &self.names[place].0[start..];
        let suffixes = self.suffixes.get_or_init(|| {
            let of_name = |place: usize| (0..self.names[place].0.len()).map(move |start| (place, start));
            let mut suffixes: Vec<(usize, usize)> = (0..self.names.len()).flat_map(of_name).collect();
            suffixes.order_by_key(text);
            suffixes
        });
        let part = letters(word);
        let first = suffixes.partition_point(|suffix| text(suffix) < part.as_slice());
        let holders = suffixes[first..].iter().take_while(|suffix| text(suffix).starts_with(&part));
        let names = holders.map(|&(place, _)| &self.names[place]);
        names.min_by_key(|(_, position, name)| (name.len(), position)).map(|(_, _, name)| name.as_str())
    }

    /// The names that at most `limit` edits make of `word`.
    fn within(&self, word: &[char], limit: usize) -> Vec<&str> {
        // A row for each prefix of the name at hand, with its distance to each prefix of the word.
        let (mut table, width) = (Vec::from_iter(0..=word.len()), word.len() + 1);
        let (mut found, mut previous, mut rest): (_, &[char], _) = (Vec::new(), &[], self.names.as_slice());
        while let [(lower, _, name), later @ ..] = rest {
            table.truncate(width * (1 + previous.iter().zip(lower).take_while(|(one, other)| one == other).count()));
            let is_in_reach = |table: &[usize]| table[table.len() - width..].iter().any(|&distance| distance <= limit);
            while table.len() / width <= lower.len() && is_in_reach(&table) {
                add_row(&mut table, lower, word);
            }
            (previous, rest) = (lower, later);
            if !is_in_reach(&table) {
                let prefix = &lower[..table.len() / width - 1];
                // Most prefixes are ruled out near the end of a name, where few others share them.
                let mut reach = 1;
                while later.get(reach).is_some_and(|(other, ..)| other.starts_with(prefix)) {
                    reach *= 2;
                }
                let near = &later[..reach.min(later.len())];
                rest = &later[near.partition_point(|(other, ..)| other.starts_with(prefix))..];
            } else if table[table.len() - 1] <= limit {
                found.push(name.as_str());
            }
        }
        found
    }
}

fn letters(text: &str) -> Vec<char> {
    text.to_lowercase().chars().collect()
}

/// Adds the Damerau-Levenshtein distances to the prefixes of `word`, for one more letter of `name` than `table` covers.
fn add_row(table: &mut Vec<usize>, name: &[char], word: &[char]) {
    let width = word.len() + 1;
    let at = table.len() / width - 1;
    let (above, letter) = (at * width, name[at]);
    table.push(at + 1);
    let mut last_match: Option<usize> = None;
    for (column, &other) in word.iter().enumerate() {
        let replaced = table[above + column] + usize::from(letter != other);
        let mut distance = replaced.min(table[above + column + 1] + 1).min(table[above + width + column] + 1);
        if let Some(matched) = last_match
            && let Some(swapped) = name[..at].iter().rposition(|&earlier| earlier == other)
        {
            distance = distance.min(table[swapped * width + matched] + (at - swapped) + (column - matched) - 1);
        }
        if letter == other {
            last_match = Some(column);
        }
        table.push(distance);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_index_finds_what_a_scan_finds(word in "[abBé]{0,13}", names in prop::collection::vec("[abBé]{0,13}", 0..60)) {
            let known = || names.iter().map(String::as_str);
            let index = SpellingIndex::new(known());
            prop_assert_eq!(index.closest(&word), closest(&word, known()));
            prop_assert_eq!(index.did_you_mean(&word), did_you_mean(&word, known()));
        }
    }
}
