// Package page writes a report as one self-contained HTML file: no script, no
// outside resource, plots as inline SVG. Every string it is given is text, and
// is escaped.
package page

import (
	"bytes"
	_ "embed"
	"html/template"
	"io"
	"os"
	"unicode"
)

//go:embed page.html
var source string

// A Page is a list of blocks, shown in the order they were added.
type Page struct {
	title  string
	blocks []block
}

// A block has the fields that its Kind uses, which is a case in page.html.
type block struct {
	Kind   string
	Text   string
	Head   []cell
	Rows   [][]cell
	SVG    template.HTML
	Legend []key
}

type cell struct {
	Text   string
	Figure bool // aligned to the right
}

// A key is one entry of a legend.
type key struct {
	Name  string
	Color string
}

// New returns an empty page.
func New(title string) *Page { return &Page{title: title} }

// Heading starts a section.
func (p *Page) Heading(text string) { p.add("heading", text) }

// Text adds a paragraph.
func (p *Page) Text(text string) { p.add("text", text) }

// Note adds a paragraph that stands out: a conclusion or a warning.
func (p *Page) Note(text string) { p.add("note", text) }

// Code adds preformatted text.
func (p *Page) Code(text string) { p.add("code", text) }

func (p *Page) add(kind, text string) { p.blocks = append(p.blocks, block{Kind: kind, Text: text}) }

// Table adds a table. The header may be nil. A column of figures is aligned to
// the right.
func (p *Page) Table(header []string, rows [][]string) {
	cells := func(row []string) (out []cell) {
		for i, text := range row {
			out = append(out, cell{text, header != nil && figures(rows, i)})
		}
		return out
	}
	b := block{Kind: "table", Head: cells(header)}
	for _, row := range rows {
		b.Rows = append(b.Rows, cells(row))
	}
	p.blocks = append(p.blocks, b)
}

// figures reports whether every cell of a column has a digit before any letter.
func figures(rows [][]string, column int) bool {
	for _, row := range rows {
		if column >= len(row) {
			continue
		}
		for _, r := range row[column] {
			if unicode.IsLetter(r) {
				return false
			}
			if unicode.IsDigit(r) {
				break
			}
		}
	}
	return true
}

// Write writes the page to w.
func (p *Page) Write(w io.Writer) error {
	layout, err := template.New("page").Parse(source)
	if err != nil {
		return err
	}
	return layout.Execute(w, struct {
		Title  string
		Blocks []block
	}{p.title, p.blocks})
}

// WriteFile writes the page to the named file.
func (p *Page) WriteFile(name string) error {
	var buf bytes.Buffer
	if err := p.Write(&buf); err != nil {
		return err
	}
	return os.WriteFile(name, buf.Bytes(), 0o666)
}
