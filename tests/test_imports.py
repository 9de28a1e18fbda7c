import grimp


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions count, and so do those that only name types."""
    graph = grimp.build_graph("evaltui", cache_dir=None)
    assert graph.direct_import_exists(importer="evaltui.project", imported="evaltui.workspace")
    circles = [
        " → ".join([module, *chain])
        for module in sorted(graph.modules)
        for imported in graph.find_modules_directly_imported_by(module)
        if imported != module and (chain := graph.find_shortest_chain(imported, module))
    ]
    assert not circles, "\n".join(circles)
