package page

import (
	"fmt"
	"html/template"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Sizes in points. The page scales a plot to its own width.
const (
	plotWidth  = 720
	plotHeight = 220
)

// palette is Okabe and Ito's, which readers with any colour vision can tell apart.
var palette = []color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xd5, 0x5e, 0x00, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x33, 0x33, 0x33, 0xff}, {0xf0, 0xe4, 0x42, 0xff},
}

func colorOf(series int) color.NRGBA { return palette[series%len(palette)] }

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// A chart is a plot being drawn.
type chart struct {
	*plot.Plot
	grid   *plotter.Grid
	legend []key
	drawn  bool // whether it has any data, and so a range
}

func newChart() *chart {
	c := &chart{Plot: plot.New(), grid: plotter.NewGrid()}
	for _, a := range []*plot.Axis{&c.X, &c.Y} {
		a.Label.TextStyle.Font, a.Tick.Label.Font = sans(10.5), sans(9.5)
		a.Label.Padding, a.Padding, a.Tick.Length = 4, 0, 4
	}
	c.grid.Vertical.Color, c.grid.Horizontal.Color = color.Gray{0xdd}, color.Gray{0xdd}
	c.Add(c.grid)
	return c
}

// name adds the next series to the legend. One without a name stays out of it.
func (c *chart) name(series int, name string) {
	if rgb := colorOf(series); name != "" {
		c.legend = append(c.legend, key{name, fmt.Sprintf("#%02x%02x%02x", rgb.R, rgb.G, rgb.B)})
	}
}

// include widens the chart's range to hold a point.
func (c *chart) include(x, y float64) {
	c.X.Min, c.X.Max = min(c.X.Min, x), max(c.X.Max, x)
	c.Y.Min, c.Y.Max = min(c.Y.Min, y), max(c.Y.Max, y)
	c.drawn = true
}

// rows makes the vertical axis a list of names; row i lies at y = -i.
func (c *chart) rows(names []string) {
	ticks := make(plot.ConstantTicks, len(names))
	for i, name := range names {
		if r := []rune(name); len(r) > 44 {
			name = string(r[:43]) + "…"
		}
		ticks[i] = plot.Tick{Value: -float64(i), Label: name + " "}
	}
	c.Y.Tick.Marker, c.Y.Tick.Length = ticks, 0
	c.Y.Min, c.Y.Max = 0.5-float64(len(names)), 0.5
	c.grid.Horizontal.Color = nil
}

// A painter draws on a chart, given the places of values on its two axes.
type painter func(dc draw.Canvas, x, y func(float64) vg.Length)

func (f painter) Plot(dc draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&dc)
	f(dc, x, y)
}

func fill(dc draw.Canvas, c color.Color, x0, y0, x1, y1 vg.Length) {
	dc.SetColor(c)
	dc.Fill(vg.Rectangle{Min: vg.Point{X: x0, Y: y0}, Max: vg.Point{X: x1, Y: y1}}.Path())
}

func label(dc draw.Canvas, s string, x, y, size vg.Length, align text.XAlignment) {
	style := text.Style{Color: color.Black, Font: sans(size), XAlign: align, YAlign: text.YCenter, Handler: plot.DefaultTextHandler}
	dc.FillText(style, vg.Point{X: x, Y: y}, s)
}

// A fitted canvas tells the browser how wide each text is, so that the layout
// holds for a reader who lacks the font it was measured in.
type fitted struct {
	*vgsvg.Canvas
	widths []vg.Length
}

func (f *fitted) FillString(face font.Face, pt vg.Point, s string) {
	f.widths = append(f.widths, face.Width(strings.TrimSpace(s)))
	f.Canvas.FillString(face, pt, s)
}

// element returns the drawing as an svg element. vgsvg escapes the text that
// it draws; TestTextStaysText holds it to that.
func (f *fitted) element() template.HTML {
	var doc, out strings.Builder
	_, _ = f.WriteTo(&doc) // A Builder takes every write.
	_, rest, _ := strings.Cut(doc.String(), "<svg")
	out.WriteString(`<svg role="img"`)
	for _, width := range f.widths {
		var before string
		before, rest, _ = strings.Cut(rest, "<text ")
		fmt.Fprintf(&out, `%s<text textLength="%.1f" lengthAdjust="spacingAndGlyphs" `, before, width)
	}
	return template.HTML(out.String() + rest)
}

// chart adds c to the page, with some free space on its right.
func (p *Page) chart(title string, c *chart, height, margin vg.Length) {
	b := block{Kind: "plot", Text: title}
	if c.drawn {
		canvas := &fitted{Canvas: vgsvg.New(plotWidth, height)}
		c.Draw(draw.Crop(draw.New(canvas), 2, -margin, 2, -4))
		b.SVG, b.Legend = canvas.element(), c.legend
	}
	p.blocks = append(p.blocks, b)
}
