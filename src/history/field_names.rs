//! Which columns of a table a history's name for a field means.

use std::collections::HashMap;

use crate::config::HistorySettings;
use crate::values::names;

pub struct FieldNames<'a> {
    table: &'a str,
    header: &'a [String],
    settings: &'a HistorySettings,
    /// The columns without Salesforce's `__c`, then those with it, by folded name. `None` where several fold alike.
    by_kind: [HashMap<String, Option<usize>>; 2],
    /// The history writes `__c`, so a name of its own without that is a standard field.
    pub marks_custom: bool,
}

pub fn is_custom(name: &str) -> bool {
    name.to_lowercase().ends_with("__c")
}

impl<'a> FieldNames<'a> {
    pub fn new(table: &'a str, header: &'a [String], settings: &'a HistorySettings) -> Self {
        let mut by_kind = [HashMap::new(), HashMap::new()];
        for (column, name) in header.iter().enumerate() {
            by_kind[usize::from(is_custom(name))]
                .entry(names::fold(name))
                .and_modify(|alike| *alike = None)
                .or_insert(Some(column));
        }
        Self { table, header, settings, by_kind, marks_custom: false }
    }

    /// `Owner` and `Owner__c` are different fields. One stands for the other only where a side never writes `__c`,
    /// as labels do not, and nothing of its own kind fits.
    pub fn columns(&self, name: &str) -> Vec<usize> {
        let renamed = self.settings.rename.get(name);
        let name = renamed.map_or(name, String::as_str);
        let (folded, [standard, custom]) = (names::fold(name), &self.by_kind);
        let find = |among: &HashMap<String, Option<usize>>, stem: &str| among.get(stem).copied().flatten();
        let exact = self.header.iter().position(|column| column == name);
        // Fivetran writes `Health__c` as `health_c`.
        let flattened = || find(standard, &format!("{folded}c"));
        if is_custom(name) {
            let by_label = || if custom.is_empty() { find(standard, &folded) } else { None };
            return exact.or(find(custom, &folded)).or_else(flattened).or_else(by_label).into_iter().collect();
        }
        let with_id = |stem: &str| -> Vec<usize> {
            [stem, &format!("{stem}id")].iter().filter_map(|name| find(standard, name)).collect()
        };
        let mut own = with_id(&folded);
        own.extend(exact.filter(|column| !own.contains(column)));
        let alias = self.alias(&folded);
        let is_label = !self.marks_custom || renamed.is_some();
        let as_label = if is_label { find(custom, &folded).or_else(flattened) } else { None };
        let stems = [format!("property{folded}"), alias.into(), format!("{}{alias}", names::fold(self.table))];
        let loose = stems.iter().filter(|stem| *stem != "id").map(|stem| with_id(stem));
        let custom_alias = if is_label { find(custom, alias) } else { None };
        let choices =
            [own, as_label.into_iter().collect()].into_iter().chain(loose).chain([custom_alias.into_iter().collect()]);
        choices.into_iter().find(|columns: &Vec<usize>| !columns.is_empty()).unwrap_or_default()
    }

    /// The name without its object's, and as the table spells those that histories spell otherwise.
    fn alias<'n>(&self, folded: &'n str) -> &'n str {
        let prefixes = ["account", "opportunity", "property", &names::fold(self.table)];
        match prefixes
            .iter()
            .find_map(|prefix| folded.strip_prefix(prefix).filter(|rest| !rest.is_empty()))
            .unwrap_or(folded)
        {
            "stage" | "tostage" => "stagename",
            "stagename" => "stage",
            "textname" => "name",
            "company" | "associatedcompanyid" => "account",
            "ownerassignment" | "owneraccepted" => "owner",
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meant(header: &[&str], marks_custom: bool, name: &str) -> Vec<usize> {
        let (header, settings): (Vec<String>, _) =
            (header.iter().map(|name| name.to_string()).collect(), HistorySettings::default());
        FieldNames { marks_custom, ..FieldNames::new("account", &header, &settings) }.columns(name)
    }

    #[test]
    fn a_standard_field_and_its_custom_namesake_stay_apart() {
        assert_eq!(meant(&["OwnerId", "Owner__c"], false, "Owner"), [0]);
        assert_eq!(meant(&["OwnerId", "Owner__c"], true, "Owner__c"), [1]);
        assert!(meant(&["Status__c"], true, "Status").is_empty());
        assert!(meant(&["OwnerId", "Type", "Tier__c"], true, "Owner__c").is_empty());
        assert!(meant(&["Type", "Tier__c"], true, "Type__c").is_empty());
    }

    #[test]
    fn labels_reach_custom_fields_and_the_other_way_round() {
        assert_eq!(meant(&["Id", "Lost_Reason__c"], false, "Lost Reason"), [1]);
        assert_eq!(meant(&["Id", "Lost Reason"], true, "Lost_Reason__c"), [1]);
        assert_eq!(meant(&["id", "health_c"], true, "Health__c"), [1]);
    }
}
