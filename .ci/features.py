"""Read `cargo metadata`; print each published crate, its docs.rs flag and its features."""

import json
import sys

for package in json.load(sys.stdin)["packages"]:
    if package["publish"] is None:
        docs = package["metadata"]["docs"]["rs"]
        listed = "--features=" + ",".join(docs.get("features", []))
        flag = "--all-features" if docs.get("all-features") else listed
        print(package["name"], flag, *sorted(set(package["features"]) - {"default"}))
