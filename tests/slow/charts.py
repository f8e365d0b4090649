"""What Chart.js has drawn in a frame or a tab."""

_DRAWN = """canvases => canvases.map(canvas => {
    const chart = Chart.getChart(canvas);
    const { x, y } = chart.scales;
    const [along, up] = chart.options.indexAxis === "y" ? [y, x] : [x, y];
    const valueOf = point => point?.x === undefined ? point : point.y;
    return {
        type: chart.config.type,
        axes: [along, up].map(scale => scale.options.title.text),
        lowest: up.min,
        ticks: along.ticks.map(tick => tick.label),
        series: Object.fromEntries(chart.data.datasets.map(each => [each.label, each.data.map(valueOf)])),
        colours: chart.data.datasets.map(each => each.borderColor),
        is_blank: !chart.ctx.getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean),
    };
})"""


def charts_in(frame):
    frame.locator("canvas").first.wait_for()
    drawn = frame.locator("canvas").evaluate_all(_DRAWN)
    assert not any(each["is_blank"] for each in drawn)
    return drawn


def column_of(frame, place=0):
    return frame.locator(f"tbody td:nth-child({place + 1})").all_text_contents()


def pressed(frame):
    return frame.locator("[aria-pressed=true]").text_content()
