"""The hook that tells the first package named tensorboard from TensorFlow's."""

from autofix.codemod import Facts, Finding, LibraryCall


def if_for_file_writer(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    has_writer = facts.references.is_named("FileWriter")
    return (
        finding if has_writer and not facts.references.imports(facts.module, "tensorflow") else None
    )
