"""Builds Pentaho exports."""

from xml.sax.saxutils import escape

from harness import convert_files


def xml(settings):
    """Elements from a dict. A list repeats its element, and a Boolean is Y or N."""

    def element(name, value):
        if isinstance(value, list):
            return "".join(element(name, item) for item in value)
        if isinstance(value, dict):
            return f"<{name}>{xml(value)}</{name}>"
        text = "NY"[value] if isinstance(value, bool) else "" if value is None else escape(str(value), {"\r": "&#13;"})
        return f"<{name}>{text}</{name}>"

    return "".join(element(name.rstrip("_"), value) for name, value in settings.items())


class Transformation:
    def __init__(self, name="flow", parameters=None, connections=()):
        self.name, self.parameters, self.connections = name, parameters or {}, list(connections)
        self.steps, self.hops, self.errors = [], [], []

    def step(self, name, kind, *sources, **settings):
        """Adds a step with a hop from each of `sources`, and gives its name."""
        self.steps.append({"name": name, "type": kind, "distribute": False} | settings)
        self.hops += [{"from": source, "to": name, "enabled": True} for source in sources]
        return name

    def grid(self, name, fields, *rows):
        """A Data Grid. `fields` reads as "id:Integer, name, day:Date:yyyy-MM-dd". Empty text is null."""
        parts = ([*field.strip().split(":", 2), None, None] for field in fields.split(","))
        declared = [{"name": part[0], "type": part[1] or "String", "format": part[2]} for part in parts]
        lines = [{"item": list(row) if isinstance(row, tuple | list) else [row]} for row in rows]
        return self.step(name, "DataGrid", fields={"field": declared}, data={"line": lines})

    def on_error(self, source, name, **columns):
        """Adds a Dummy on the error hop of `source`. `columns` are such as `codes_valuename`."""
        self.errors.append({"source_step": source, "target_step": name, "is_enabled": True} | columns)
        return self.step(name, "Dummy", source)

    def files(self, folder=""):
        parameters = [{"name": name, "default_value": value} for name, value in self.parameters.items()]
        document = {
            "info": {"name": self.name, "parameters": {"parameter": parameters}},
            "connection": self.connections,
            "order": {"hop": self.hops},
            "step": self.steps,
            "step_error_handling": {"error": self.errors},
        }
        return {f"{folder}{self.name}.ktr": xml({"transformation": document})}


def convert(folder, *documents, files=None):
    """Converts an export of these documents, which have a method `files`, and of further files."""
    every = {path: text for document in documents for path, text in document.files().items()}
    return convert_files(folder, every | (files or {}))


def rows(project, job, names, *arguments):
    """Runs the job. Gives the lines of CSV, the header first, of each of these tables or flow-ending steps."""
    paths = {name: project.folder / f"rows{index}.csv" for index, name in enumerate(names)}
    project.run(job, *(part for name, path in paths.items() for part in ("--rows", name, path)), *arguments)
    return {name: path.read_text("utf-8").splitlines() for name, path in paths.items()}
