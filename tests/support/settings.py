"""What a check says of a launch's settings, by the rules' own names."""


def said(machine, launch, check="launch.settings"):
    """The status and the rule of each finding."""
    return [(each.status, (each.rule or "").rpartition(".")[2]) for each in machine.findings(check, launch)]


def settings(machine, launch):
    """The status and the rule of the only finding."""
    finding = machine.finding("launch.settings", launch)
    return finding.status, finding.rule and finding.rule.removeprefix("launch.settings.")
