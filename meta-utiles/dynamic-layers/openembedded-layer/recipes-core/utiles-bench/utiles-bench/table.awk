# SPDX-License-Identifier: MIT
# Lays out lines of "ROW.COLUMN<TAB>value" as a table. A name with no dot has the column "value".

BEGIN { FS = "\t" }

function fit(column, text) {
	if (length(text) > width[column])
		width[column] = length(text)
}

{
	row = $1
	column = "value"
	if (match($1, /\.[^.]*$/)) {
		row = substr($1, 1, RSTART - 1)
		column = substr($1, RSTART + 1)
	}
	if (!(row in seen)) {
		seen[row]
		rows[++nr_rows] = row
	}
	if (!(column in width))
		columns[++nr_columns] = column
	cell[row, column] = $2 ~ /^-?[0-9.]+$/ ? sprintf("%.0f", $2) : $2
	fit("", row)
	fit(column, column)
	fit(column, cell[row, column])
}

END {
	for (c = 1; c <= nr_columns; c++)
		cell["", columns[c]] = columns[c]
	for (r = 0; r <= nr_rows; r++) {
		printf("%-" width[""] "s", rows[r])
		for (c = 1; c <= nr_columns; c++) {
			text = (rows[r], columns[c]) in cell ? cell[rows[r], columns[c]] : "-"
			printf("  %" width[columns[c]] "s", text)
		}
		printf("\n")
	}
}
