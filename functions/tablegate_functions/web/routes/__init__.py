"""Every route of the pages. Routes read forms and choose templates; the rules are in the shared layer."""

from tablegate_functions.web.routes import (
    activity,
    archiving,
    bodies,
    databases,
    exports,
    files,
    home,
    imports,
    proposals,
    records,
    settings,
    sign_in,
    spaces,
    static,
    tables,
    taking_back,
)

_MODULES = (
    static,
    sign_in,
    home,
    tables,
    records,
    bodies,
    files,
    taking_back,
    activity,
    proposals,
    databases,
    settings,
)
ROUTES = [route for module in (*_MODULES, imports, exports, spaces, archiving) for route in module.ROUTES]
