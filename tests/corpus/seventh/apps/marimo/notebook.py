"""A bike rental report and, with `?view=booking`, its booking form."""

import marimo

app = marimo.App(width="medium", app_title="Bike rentals")


@app.cell
def _():
    import marimo as mo

    rows = [
        {"Station": station, "District": district, "Bikes": bikes, "State": state}
        for station, district, bikes, state in [
            ("Harbour", "North", 14, "Open"),
            ("Old Town", "Centre", 3, "Open"),
            ("University", "East", 22, "Closed"),
            ("Stadium", "South", 0, "Open"),
            ("Airport", "West", 9, "Closed"),
        ]
    ]
    report = [
        mo.md("# Bike rentals"),
        mo.hstack(
            [
                mo.stat("1,284", label="Rides", caption="12% up", direction="increase", bordered=True),
                mo.stat("$5,310", label="Revenue", caption="3% down", direction="decrease", bordered=True),
                mo.stat("48", label="Bikes available", bordered=True),
            ],
            widths="equal",
        ),
        mo.hstack(
            [
                mo.ui.dropdown(["January", "February", "March"], value="February", label="Month"),
                mo.ui.slider(0, 30, value=5, label="Minimum bikes", show_value=True),
                mo.ui.switch(True, label="Include e-bikes"),
                mo.ui.button(label="Refresh data"),
            ]
        ),
        mo.ui.tabs({"Stations": mo.ui.table(rows), "Riders": mo.md("No riders"), "Repairs": mo.md("None")}),
        mo.callout("Two stations are closed for maintenance.", kind="warn"),
    ]
    booking = [
        mo.md("# Book a bike\nSee the [rental terms](#terms) first."),
        mo.ui.text(label="Full name", value="Noor Haddad"),
        mo.ui.text(label="Email", kind="email", placeholder="you@example.com"),
        mo.ui.number(1, 8, value=2, label="Riders"),
        mo.ui.date("2026-05-14", label="Pickup date"),
        mo.ui.radio(["City", "Cargo", "Electric"], value="Cargo", label="Bike type", inline=True),
        mo.ui.multiselect(["Helmet", "Lock", "Basket"], value=["Helmet"], label="Extras"),
        mo.ui.text_area(label="Notes", rows=2),
        mo.ui.checkbox(label="I accept the rental terms"),
        mo.hstack(
            [
                mo.ui.button(label="Reserve", kind="success"),
                mo.ui.button(label="Cancel booking", kind="danger", disabled=True),
                mo.ui.file(label="Upload ID"),
            ],
            justify="start",
        ),
        mo.accordion({"What if it rains?": "You get a refund.", "Can I return it elsewhere?": "Yes."}),
        mo.callout("Cargo bikes are sold out on this date.", kind="danger"),
    ]
    mo.vstack(booking if mo.query_params().get("view") == "booking" else report, gap=1)
    return


if __name__ == "__main__":
    app.run()
