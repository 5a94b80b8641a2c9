"""Writes Verdaccio's configuration, which has no uplink, and four packages to the working directory."""

import json
from pathlib import Path

PACKAGES = [
    ("date-utils", ["1.0.0", "1.2.0", "2.0.1"], "Formats and parses dates", "Ines Costa", "MIT", ["dates", "time"]),
    ("date-utils-extra", ["0.3.0"], "Holiday calendars", "Ines Costa", "ISC", ["holidays"]),
    ("invoice-pdf", ["4.1.0"], "Renders invoices as PDF files", "Raj Patel", "Apache-2.0", ["billing", "pdf"]),
    ("retry-queue", ["0.9.5"], "A job queue that retries on TimeoutError", "Lou Meyer", "MIT", ["jobs"]),
]
TIME = "2024-03-01T12:00:00.000Z"

for name, versions, description, author, license_name, keywords in PACKAGES:
    manifests = {
        version: {
            "name": name,
            "version": version,
            "description": description,
            "author": {"name": author, "email": "dev@example.com"},
            "license": license_name,
            "keywords": keywords,
            "dependencies": {"retry-queue": "^0.9.0", "tslib": "^2.6.0"},
            "devDependencies": {"typescript": "^5.4.0"},
            "dist": {"tarball": f"http://127.0.0.1/{name}/-/{name}-{version}.tgz"},
        }
        for version in versions
    }
    document = {
        "name": name,
        "versions": manifests,
        "dist-tags": {"latest": versions[-1]},
        "time": dict.fromkeys(["created", "modified", *versions], TIME),
        "readme": f"# {name}\n\n{description}.\n\n## Usage\n\nImport it and call `run()`.\n",
        "_attachments": {},
        "_distfiles": {},
        "_uplinks": {},
        "_rev": "1-0",
    }
    Path("storage", name).mkdir(parents=True)
    Path("storage", name, "package.json").write_text(json.dumps(document))

Path("storage/.verdaccio-db.json").write_text(json.dumps({"list": [it[0] for it in PACKAGES], "secret": ""}))
Path("config.yaml").write_text("""
storage: ./storage
auth: { htpasswd: { file: ./htpasswd } }
web: { gravatar: false }
packages: { "**": { access: $all } }
log: { type: stdout, level: error }
""")
