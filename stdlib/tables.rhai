//! Reads tables as data.

/// Returns an array with one map per row, keyed by column header. `table` is an element or a locator.
/// Columns without a header, hidden rows and the footer are omitted.
fn read(table) {
    let element = if type_of(table) == "string" { find(table) } else { table };
    // `text()` waits for the page to settle.
    element.text();
    element.js(#"(table) => {
        const findParts = (root, selector) => [...root.querySelectorAll(selector)].filter((part) =>
            part.closest("table, [role=table], [role=grid], [role=treegrid]") === table &&
            (part.checkVisibility() || getComputedStyle(part).display === "contents"));
        const getText = (cell) => cell.innerText.replace(/\s+/g, " ").trim();
        // An ARIA grid may keep its parts in any DOM order, and split a row between containers.
        const sortParts = (parts, indexProperty, getOffset) => {
            if (table.localName === "table") return parts;
            const hasIndices = parts.every((part) => part[indexProperty]);
            const isPositioned = (part) => getComputedStyle(part).position === "absolute";
            const getKey = hasIndices ? (part) => Number(part[indexProperty]) : getOffset;
            const movable = hasIndices ? parts : parts.filter(isPositioned);
            const sorted = movable.toSorted((first, second) => getKey(first) - getKey(second));
            return parts.map((part) => hasIndices || isPositioned(part) ? sorted.shift() : part);
        };
        const getTop = (part) => Math.round(part.getBoundingClientRect().top);
        const direction = getComputedStyle(table).direction === "rtl" ? -1 : 1;
        const getStart = (part) => direction * part.getBoundingClientRect().left;
        const rowParts = sortParts(findParts(table, "tr:not(tfoot > *), [role=row]:not(tfoot > *)"), "ariaRowIndex", getTop);
        const rows = [...Map.groupBy(rowParts, (row) => row.ariaRowIndex ? `${row.ariaRowIndex} ${getTop(row)}` : row).values()]
            .map((parts) => parts.flatMap((row) => findParts(row, "th, td, [role$=cell], [role$=header]")))
            .map((cells) => sortParts(cells, "ariaColIndex", getStart));
        if (!rows.length) throw new Error("the element is not a table with rows");

        // Each cell occupies every slot that it spans.
        const slots = rows.map(() => []);
        rows.forEach((cells, rowIndex) => {
            let column = 0;
            for (const cell of cells) {
                while (slots[rowIndex][column]) column++;
                const columnSpan = cell.colSpan ?? (Number(cell.ariaColSpan) || 1);
                const rowSpan = (cell.rowSpan ?? (Number(cell.ariaRowSpan) || 1)) || rows.length;
                for (const rowSlots of slots.slice(rowIndex, rowIndex + rowSpan)) {
                    for (let offset = 0; offset < columnSpan; offset++) rowSlots[column + offset] = cell;
                }
                column += columnSpan;
            }
        });
        const getSlotText = (rowSlots, column) =>
            rowSlots[column] && rowSlots[column] !== rowSlots[column - 1] ? getText(rowSlots[column]) : "";
        const hasGroups = (rowSlots) => new Set(rowSlots).size < rowSlots.length;
        const isHeaderRow = (rowSlots) => rowSlots.every((cell) => cell.matches("th, [role=columnheader]"));
        let headerCount = 1;
        while (slots[headerCount] && hasGroups(slots[headerCount - 1]) && isHeaderRow(slots[headerCount]) &&
            new Set(slots[headerCount]).size > 1) headerCount++;
        const headers = slots.slice(0, headerCount);
        const names = headers.at(-1).map((_, column) => getSlotText(headers.at(-1), column));
        const getQualifiedName = (column) =>
            [...new Set(headers.map((rowSlots) => rowSlots[column]))].filter(Boolean).map(getText).join(" ").trim();
        const keys = names.map((name, column) =>
            name && names.indexOf(name) !== names.lastIndexOf(name) ? getQualifiedName(column) : name);
        return slots.slice(headerCount).map((rowSlots) =>
            Object.fromEntries(keys.map((key, column) => [key, getSlotText(rowSlots, column)]).filter(([key]) => key)));
    }"#)
}

/// Returns the cell texts of the column `header`, from top to bottom.
fn column(table, header) {
    read(table).map(|row| row[header])
}
