"""Assembles the install statements from the SQL of the Rust crate, as its schema.rs does."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# These are statements of their own.
APART = {"install/main.sql", "install/sweep.sql", "install/uninstall.sql"}


def install_statement(folder: Path, version: str, *, oracle: bool) -> str:
    files = [*folder.rglob("*.sql"), *folder.rglob("install/shared_in_*.txt")]
    paths = sorted({file.relative_to(folder).as_posix() for file in files} - APART)
    entries = ",\n".join(
        f"\n['{path}', $pgaq_file$\n{(folder / path).read_text('ascii')}$pgaq_file$]"
        for path in paths
        if oracle or not path.startswith("oracle/")
    )
    statement = (folder / "install/main.sql").read_text("ascii")
    return statement.replace(":version", f"'{version}'").replace(":files", entries)


class SqlHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        output = root / "src/pgaq/sql"
        # An sdist has the statements already, and an editable install reads them in place.
        is_sdist = (root / "PKG-INFO").exists()
        if is_sdist:
            build_data["artifacts"].append("/src/pgaq/sql")
            return
        if version != "editable":
            self.scratch = TemporaryDirectory()
            output = Path(self.scratch.name)
            place = "src/pgaq/sql" if self.target_name == "sdist" else "pgaq/sql"
            build_data["force_include"][str(output)] = place

        source, release = root / "../../crates/pgaq/sql", self.metadata.version
        statements = {
            "install.sql": install_statement(source, release, oracle=False),
            "install_oracle.sql": install_statement(source, release, oracle=True),
            "sweep.sql": (source / "install/sweep.sql").read_text("ascii"),
        }
        output.mkdir(exist_ok=True)
        for name, statement in statements.items():
            (output / name).write_text(statement, "ascii", newline="\n")
