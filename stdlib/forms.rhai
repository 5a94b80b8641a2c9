//! Fills forms from data.

/// Sets form controls from a map of labels to values. A string fills a field or selects an option, an
/// array selects several options, and a boolean checks or unchecks a checkbox. Labels are processed in
/// alphabetical order; to control the order, pass an array of maps.
fn fill(values) {
    fill_in((), values);
}

/// Like `fill`, but only searches inside the element `container`, such as a form or a dialog.
fn fill_in(container, values) {
    let find_options = if type_of(container) == "()" { #{} } else { #{ within: container } };
    let groups = if type_of(values) == "array" { values } else { [values] };
    for group in groups {
        for label in group.keys() {
            set_control(label, group[label], find_options);
        }
    }
}

private fn set_control(label, value, find_options) {
    if type_of(value) == "bool" {
        let toggle = find(`"${label}"`, find_options);
        if value { toggle.check(); } else { toggle.uncheck(); }
        return;
    }
    let control = find(`"${label}" field`, find_options);
    let properties = control.to_json();
    if properties.found && properties.role in ["combobox", "listbox"] && !properties.editable {
        control.select(value);
    } else {
        // With one argument, the call would resolve to this module's `fill`.
        control.fill(value, #{});
    }
}
