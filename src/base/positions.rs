//! Lists of positions, as an index gives them.

/// The positions in any of several ascending lists, in ascending order and each once. A caller that stops early does
/// not pay for the rest.
pub fn merged(mut lists: Vec<&[usize]>) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let least = *lists.iter().filter_map(|list| list.first()).min()?;
        for list in &mut lists {
            while let Some(rest) = list.strip_prefix(&[least]) {
                *list = rest;
            }
        }
        Some(least)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_position_comes_once_and_in_order() {
        let lists: Vec<&[usize]> = vec![&[2, 2, 7], &[], &[0, 2, 9]];
        assert_eq!(Vec::from_iter(super::merged(lists)), [0, 2, 7, 9]);
    }
}
