"""Loads the modules that most processes need from one file.

Wine asks its server about every file that is opened, so without this an import costs twice what it does on Linux.
`.ci/windows` copies this into the Windows environment, and runs it there to write the pack.
"""

import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import spec_from_file_location

PACK = __file__ + ".pack"
LIBRARIES = "hypothesis jsonschema lupa mcp.client mcp.server PIL.Image psutil pytest trafilatura trimesh uvicorn"


class PackedLoader(SourceFileLoader):
    def get_code(self, name):
        return marshal.loads(_modules[name][1])


class PackedFinder:
    @staticmethod
    def find_spec(name, path, target=None):
        if name not in _modules:
            return None
        file = _modules[name][0]
        # A test may put another package of the same name first.
        if path is not None and not file.startswith(tuple(path)):
            return None
        return spec_from_file_location(name, file, loader=PackedLoader(name, file))


def write_pack():
    from contextlib import suppress
    from importlib import import_module
    from pkgutil import iter_modules, walk_packages

    for name in LIBRARIES.split():
        import_module(name)
    for package in [found.name for found in iter_modules() if found.name.startswith("gamemcp")]:
        for found in walk_packages(import_module(package).__path__, f"{package}."):
            if not found.name.endswith("__main__"):
                with suppress(ImportError):  # Some are for another system.
                    import_module(found.name)
    specs = [getattr(module, "__spec__", None) for module in list(sys.modules.values())]
    packed = {
        spec.name: (spec.origin, marshal.dumps(spec.loader.get_code(spec.name)))
        for spec in specs
        if spec and type(spec.loader) is SourceFileLoader and ("." in spec.name or spec.name in sys.stdlib_module_names)
    }
    with open(PACK, "wb") as file:  # noqa: PTH123
        marshal.dump(packed, file)


if __name__ == "__main__":
    write_pack()
elif os.path.exists(PACK):  # noqa: PTH110 (pathlib is one of the packed modules)
    with open(PACK, "rb") as _file:  # noqa: PTH123
        _modules = marshal.loads(_file.read())
    sys.meta_path.insert(0, PackedFinder)
