"""Every route of the pages. Routes read forms and choose templates; the rules are in the shared layer."""

from tablegate_functions.web.routes import (
    activity,
    archiving,
    bodies,
    cells,
    chosen,
    columns,
    databases,
    exports,
    files,
    home,
    imports,
    making,
    proposals,
    queries,
    records,
    saved_queries,
    settings,
    sign_in,
    spaces,
    static,
    table_settings,
    tables,
    taking_back,
    views,
)

_MODULES = (
    *(static, sign_in, home, settings, databases),
    *(tables, cells, chosen, archiving, columns, views, table_settings, imports, exports),
    *(records, bodies, files),
    # The first has /activity/undo, which the second would take for a write's id.
    *(taking_back, activity),
    *(spaces, making, proposals),
    *(queries, saved_queries),
)
ROUTES = [route for module in _MODULES for route in module.ROUTES]
