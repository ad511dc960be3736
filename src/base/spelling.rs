//! Suggestions for a mistyped name.

/// The name in `known` that `word` is a typo of: up to one wrong letter in four, and at most three.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = word.to_lowercase();
    let distance = |name: &'a str| (strsim::damerau_levenshtein(&lower, &name.to_lowercase()), name);
    let (distance, name) = known.into_iter().filter(|name| *name != word).map(distance).min()?;
    (distance <= (word.len() / 4).clamp(1, 3)).then_some(name)
}

/// A question that offers the [`closest`] name, or else the shortest that `word` is a part of.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const SHORTEST_PART: usize = 4;
    let (known, lower): (Vec<&str>, _) = (known.into_iter().collect(), word.to_lowercase());
    let longer =
        known.iter().copied().filter(|name| word.len() >= SHORTEST_PART && name.to_lowercase().contains(&lower));
    let meant = closest(word, known.iter().copied()).or_else(|| longer.min_by_key(|name| name.len()))?;
    Some(format!("did you mean `{meant}`?"))
}
