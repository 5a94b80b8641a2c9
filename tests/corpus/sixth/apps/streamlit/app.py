"""A two-page Streamlit app made of its standard widgets."""

import datetime

import streamlit as st


def show_dashboard():
    st.sidebar.header("Filters")
    st.sidebar.selectbox("Region", ["North", "South", "West"], key="region")
    st.sidebar.multiselect("Products", ["Bikes", "Helmets", "Locks"], ["Bikes", "Locks"], key="products")
    st.sidebar.slider("Minimum order", 0, 500, 100, key="minimum")
    st.sidebar.checkbox("Include returns", key="returns")
    st.sidebar.button("Reset filters", key="reset")
    st.title("Sales dashboard")
    st.warning("Figures for March are provisional.")
    metrics = [("Revenue", "$48,200", "12%"), ("Orders", "1,284", "-3%"), ("Refunds", "17", "2")]
    for column, metric in zip(st.columns(3), metrics):
        column.metric(*metric)
    stores, _, _ = st.tabs(["Stores", "Trends", "Raw data"])
    stores.table({
        "Store": ["York", "New York", "Leeds", "Derby"],
        "Manager": ["Abe", "Bea", "Cal", "Dot"],
        "Units": [310, 275, 198, 64],
    })
    st.expander("How revenue is calculated").write("Tax is excluded.")
    st.download_button("Download CSV", "store,units", key="download")


def show_expenses():
    st.title("Expense claim")
    st.success("Claim 118 was approved.")
    with st.form("claim"):
        left, right = st.columns(2)
        left.text_input("Employee name", "Jo Park", key="name")
        right.text_input("Approver name", placeholder="Who signs this off?", key="approver")
        left.number_input("Amount", value=42.5, key="amount")
        right.date_input("Date of purchase", datetime.date(2026, 5, 4), key="date")
        left.radio("Category", ["Travel", "Meals", "Equipment"], 1, horizontal=True, key="category")
        right.toggle("Paid by company card", True, key="card")
        st.text_area("Justification", key="justification")
        st.file_uploader("Receipt", key="receipt")
        st.checkbox("I have read the policy", key="policy")
        st.form_submit_button("Submit claim", type="primary", key="submit")
    st.error("The monthly limit is exceeded.")
    st.button("Withdraw claim", disabled=True, key="withdraw")


st.set_page_config(layout="wide")
st.navigation([
    st.Page(show_dashboard, title="Dashboard", icon=":material/bar_chart:"),
    st.Page(show_expenses, title="Expenses", icon=":material/receipt:", url_path="expenses"),
]).run()
