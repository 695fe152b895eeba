"""What both Lua stand-ins need of lupa."""


def keep_python_objects(runtime):
    """Let no Python object be collected before its runtime.

    lupa numbers them in a weak table. A number that the collector has emptied can be given out twice, and Lua then
    gets another object than the one that was passed.
    """
    runtime.execute(b"setmetatable(assert(debug.getregistry().LUPA_PYTHON_REFERENCES_TABLE), nil)")
