"""A JSON report: the dictionary itself, with short ways to what tests ask of it."""

import json

import pytest


class Report(dict):
    def __init__(self, result):
        try:
            super().__init__(json.loads(result.stdout))
        except json.JSONDecodeError as error:
            pytest.fail(f"no JSON report ({error}): {result}", pytrace=False)
        self.result = result
        self.exit_status = result.status

    @property
    def finding_ids(self):
        """In the report's order, which has the root cause first."""
        return [finding["id"] for finding in self["findings"]]

    @property
    def check_statuses(self):
        return {check["id"]: check["status"] for check in self["checks"]}

    def findings(self, id):
        return [finding for finding in self["findings"] if finding["id"] == id]

    def finding(self, id):
        """The only finding with this id."""
        found = self.findings(id)
        assert len(found) == 1, f"expected one {id} among {self.finding_ids}"
        return found[0]

    def check(self, id):
        """The only check with this id."""
        found = [check for check in self["checks"] if check["id"] == id]
        assert len(found) == 1, f"expected one {id} among {list(self.check_statuses)}"
        return found[0]

    def route(self, ordinal, kind):
        return next(route for route in self["facts"]["devices"][ordinal]["routes"] if route["kind"] == kind)

    def verified_probes(self, ordinal):
        """For each route that was taken on a device, the names of the probes that matched the CPU."""
        return {
            route["kind"]: [probe["name"] for probe in route.get("probes", []) if probe.get("verified")]
            for route in self["facts"]["devices"][ordinal].get("routes", [])
        }


def alarms(report):
    """The ids of the errors and warnings, in the report's order."""
    return [finding["id"] for finding in report["findings"] if finding["severity"] != "note"]


def verdict(finding):
    return finding["severity"], finding["action"]


def evidence(finding):
    return "\n".join(finding["evidence"])


def commands(finding):
    return [fix["command"] for fix in finding["fix"] if fix.get("command")]


def advice(finding):
    return "\n".join(fix["text"] for fix in finding["fix"])
