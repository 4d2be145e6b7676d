"""Builds Kettle jobs."""

from itertools import pairwise

from pentaho import xml


def fields(*lines):
    return {"fields": {"field": list(lines)}}


def parameters(**values):
    return {"parameters": {"parameter": [{"name": name, "value": value} for name, value in values.items()]}}


class Job:
    def __init__(self, name, parameters=None, connections=(), **start):
        self.name, self.parameters, self.connections = name, parameters or {}, list(connections)
        self.entries, self.hops = [], []
        self.entry("START", "SPECIAL", start=True, **start)

    def entry(self, name, kind, **settings):
        self.entries.append({"name": name, "type": kind} | settings)
        return name

    def hop(self, source, *targets, when=None):
        """`when` is the outcome that takes the hops, or None for any."""
        self.hops += [{"from": source, "to": to, "evaluation": when, "unconditional": when is None} for to in targets]

    def chain(self, *entries, on_failure=None):
        """From the start, along hops of success."""
        self.hop("START", entries[0])
        for source, target in pairwise(entries):
            self.hop(source, target, when=True)
        for source in entries if on_failure else []:
            self.hop(source, on_failure, when=False)

    def trace(self, text):
        """Adds a line to /trace.txt."""
        return self.entry(text, "WRITE_TO_FILE", filename="/trace.txt", appendFile=True, content=f"{text}\n")

    def test(self, name, value, other="true", condition="equal"):
        settings = {"successcondition": condition, "comparevalue": other}
        return self.entry(name, "SIMPLE_EVAL", valuetype="variable", variablename=value or "${NOT_SET}", **settings)

    def set(self, name, scope="CURRENT_JOB", **values):
        lines = (
            {"variable_name": key, "variable_value": value, "variable_type": scope} for key, value in values.items()
        )
        return self.entry(name, "SET_VARIABLES", replacevars=True, **fields(*lines))

    def run(self, name, child, **settings):
        (file,) = child.files()
        kind = "JOB" if isinstance(child, Job) else "TRANS"
        return self.entry(name, kind, filename=f"${{Internal.Entry.Current.Directory}}/{file}", **settings)

    def files(self):
        declared = [{"name": name, "default_value": value} for name, value in self.parameters.items()]
        document = {
            "name": self.name,
            "parameters": {"parameter": declared},
            "connection": self.connections,
            "entries": {"entry": self.entries},
            "hops": {"hop": self.hops},
        }
        return {f"{self.name}.kjb": xml({"job": document})}
