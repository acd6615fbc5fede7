package term

import (
	"cmp"
	"io"
	"strings"
)

// Table is rows of cells in aligned columns.
type Table struct {
	// Indent goes before each row.
	Indent string
	rows   [][]string
}

// Row adds a row. An empty cell is shown as a dash, so that columns can be split on spaces.
func (t *Table) Row(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = cmp.Or(Clean(cell), "-")
	}
	t.rows = append(t.rows, row)
}

// String lays the table out.
func (t *Table) String() string {
	widths := map[int]int{}
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], Width(cell))
		}
	}
	var out strings.Builder
	for _, row := range t.rows {
		out.WriteString(t.Indent)
		for i, cell := range row {
			if i < len(row)-1 {
				cell = Fit(cell, widths[i]+3)
			}
			out.WriteString(cell)
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// Print writes the table.
func (t *Table) Print(w io.Writer) error {
	_, err := io.WriteString(w, t.String())
	return err
}
