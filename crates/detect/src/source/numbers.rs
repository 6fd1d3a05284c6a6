//! Other spellings of one number, which the models often take for other numbers.

use crate::text::pattern;
use regex::Captures;

/// The claim with its numbers grouped as the premise groups them: "2305" beside "2,305.00".
pub fn respelled(claim: &str, premise: &str) -> String {
    let numbers = pattern!(r"[0-9]+(?:[.,][0-9]+)*");
    let respell = |found: &Captures| {
        let own = &found[0];
        let equal =
            numbers.find_iter(premise).map(|other| other.as_str()).filter(|other| ungrouped(other) == ungrouped(own));
        // A grouped spelling is surely an amount. After that, the claim's own is best.
        equal.max_by_key(|&other| (other.contains(','), other == own)).unwrap_or(own).to_owned()
    };
    numbers.replace_all(claim, respell).into()
}

/// Versions, lists and European decimals stay as they are.
fn ungrouped(number: &str) -> String {
    let is_amount = pattern!(r"^[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]{1,2})?$").is_match(number);
    if is_amount { number.trim_end_matches(".00").replace(',', "") } else { number.into() }
}

#[cfg(test)]
mod tests {
    use super::respelled;

    #[test]
    fn only_equal_amounts_are_respelled() {
        assert_eq!(respelled("2305, 1,000 or 2306.", "Sold: 2,305.00 and 1000."), "2,305.00, 1000 or 2306.");
        assert_eq!(respelled("3.1 costs 15 or 1,25", "3.10 costs 1,5 or 125"), "3.1 costs 15 or 1,25");
    }
}
