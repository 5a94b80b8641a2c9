"""Sends seven messages to the Mailpit on the loopback port in argv[1], and marks four as read."""

import base64
import json
import sys
import time
from urllib.error import URLError
from urllib.request import Request, urlopen

MESSAGES = [
    ("Acme Accounts", "accounts", "kim", "Welcome to Acme", "Thanks for signing up.", ["onboarding"], True),
    ("Acme Accounts", "accounts", "kim", "Reset your password", "Your code is 482913.", [], True),
    ("Build Bot", "ci", "dev", "Build 311 failed", "TypeError in checkout.js", ["alerts"], False),
    ("Build Bot", "ci", "dev", "Build 312 passed", "All 96 tests are green.", ["alerts"], True),
    ("Marta Novak", "marta", "kim", "Lunch on Friday?", "Shall we try the new place?", [], False),
    ("Acme Shop", "shop", "lee", "Your order has shipped", "Parcel 7731 is on its way.", [], False),
    ("Acme Billing", "billing", "lee", "Invoice 2041", "Amount due: $120.00", ["billing"], True),
]


def call_api(method, path, body=None):
    data = body and json.dumps(body).encode()
    with urlopen(Request(f"http://127.0.0.1:{sys.argv[1]}/api/v1/{path}", data, method=method)) as response:
        return response.read()


for _ in range(100):
    try:
        call_api("GET", "messages")
        break
    except URLError:
        time.sleep(0.2)

for name, sender, recipient, subject, text, tags, is_read in MESSAGES:
    message = {
        "From": {"Name": name, "Email": f"{sender}@example.com"},
        "To": [{"Email": f"{recipient}@example.org"}],
        "Subject": subject,
        "Text": text,
        "Tags": tags,
    }
    if sender == "billing":
        message["Cc"] = [{"Email": "finance@example.org"}]
        message["Attachments"] = [{"Filename": "invoice-2041.csv", "Content": base64.b64encode(b"total,120").decode()}]
    message_id = json.loads(call_api("POST", "send", message))["ID"]
    if is_read:
        call_api("PUT", "messages", {"IDs": [message_id], "Read": True})
    # Mailpit orders messages by their time of arrival, in milliseconds.
    time.sleep(0.02)
