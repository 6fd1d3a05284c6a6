//! Numbers and dates as a spreadsheet rewrites them, turned back into their ISO forms.

use crate::plain;
use itertools::Itertools;
use std::borrow::Cow;

/// The error says what the value could mean. Only a file with commas between its cells surely has none as a decimal mark.
pub fn standard(value: &str, separator: u8) -> Result<Cow<'_, str>, String> {
    if value.len() > 24 || !value.ends_with(|last: char| last.is_ascii_digit()) {
        return Ok(value.into());
    }
    Ok(number(value, separator)?.or(date(value)?).map_or(value.into(), Cow::Owned))
}

fn number(value: &str, separator: u8) -> Result<Option<String>, String> {
    let Some((first, rest)) = value.split_once(',') else { return Ok(None) };
    let (pointed, joined) = (format!("{first}.{rest}"), value.replace(',', ""));
    let whole = rest.split('.').next().unwrap_or_default();
    let is_grouped = (1..=3).contains(&first.trim_start_matches('-').len())
        && whole.split(',').all(|group| group.len() == 3)
        && plain::is_number(&joined);
    match (separator != b',' && plain::is_number(&pointed), is_grouped) {
        (true, true) => Err(format!("{value} could be {pointed} or {joined}: write one of those")),
        (true, false) => Ok(Some(pointed)),
        (false, _) => Ok(is_grouped.then_some(joined)),
    }
}

fn date(value: &str) -> Result<Option<String>, String> {
    let Some([first, second, third]) =
        value.split(['/', '.', '-', ' ', ',']).filter(|part| !part.is_empty()).collect_array()
    else {
        return Ok(None);
    };
    let iso = |year: &str, month: Option<usize>, day: &str| {
        let text = format!("{year}-{:02}-{day:0>2}", month?);
        (year.len() == 4 && text.parse::<oxsdatatypes::Date>().is_ok()).then_some(text)
    };
    let [day_first, month_first] =
        [(second, first), (first, second)].map(|(month, day)| iso(third, month.parse().ok(), day));
    let has_twice = |mark| value.matches(mark).count() == 2;
    Ok(match (day_first, month_first) {
        (Some(one), Some(other)) if one != other && has_twice('/') => {
            return Err(format!("{value} could be {one} or {other}: write dates so"));
        }
        (one, other) if has_twice('/') => one.or(other).or_else(|| iso(first, second.parse().ok(), third)),
        // With one digit a part, it is more likely a version's number.
        (Some(date), _) if has_twice('.') && value.len() == 10 => Some(date),
        _ => iso(third, plain::month(second), first).or_else(|| iso(third, plain::month(first), second)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_or_refused_but_never_guessed() {
        for date in
            ["1970/03/24", "24/3/1970", "3/24/1970", "24.03.1970", "24 Mar 1970", "March 24, 1970", "24-Mar-1970"]
        {
            assert_eq!(standard(date, b',').unwrap(), "1970-03-24");
        }
        for (value, separator, meant) in [
            ("1,500", b',', "1500"),
            ("1,5", b';', "1.5"),
            ("0,125", b'\t', "0.125"),
            ("1,500,000.5", b';', "1500000.5"),
        ] {
            assert_eq!(standard(value, separator).unwrap(), meant);
        }
        for name in ["1,5", "1.2.2020", "10,000 BC", "31/31/2020", "555-12-1234", "Apollo 13"] {
            assert_eq!(standard(name, b',').unwrap(), name);
        }
        assert!(standard("3/4/1970", b',').is_err() && standard("1,500", b'\t').is_err());
    }
}
