//! Amounts of money as people read them.

use thousands::Separable;

/// An amount with its currency, and with decimals only if it has any: `£14,500`, `-EUR 0.50`.
pub(crate) fn price(value: f64, currency: Option<&str>) -> String {
    let exact = value.abs().to_string();
    let padding = if exact.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 1) { "0" } else { "" };
    let (sign, currency) = (if value < 0.0 { "-" } else { "" }, currency.unwrap_or_default());
    let space = if currency.ends_with(char::is_alphabetic) { " " } else { "" };
    format!("{sign}{currency}{space}{}{padding}", exact.separate_with_commas())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_is_joined_and_a_code_is_not() {
        let prices = [price(14500.0, Some("£")), price(-0.5, Some("EUR")), price(1234.125, None)];
        assert_eq!(prices, ["£14,500", "-EUR 0.50", "1,234.125"]);
    }
}
