"""Going back to the table that a form was opened from, which then says what was written and offers its Undo."""

from urllib.parse import urlencode

from tablegate_functions.web.sessions import safe_return
from tablegate_functions.web.visit import Page, Visit, redirect


def after_change(visit: Visit, activity_id: str, otherwise: str = "") -> Page:
    """With nowhere else to go, it leads to the write's own page."""
    if not (back := visit.form["back"] or visit.query["back"] or otherwise):
        return redirect(f"/activity/{activity_id}")
    return redirect(f"{safe_return(back)}{'&' if '?' in back else '?'}{urlencode({'wrote': activity_id})}")
