"""Where rows are kept, and how a write lands whole: the rows table, the journal, turns and settling."""
