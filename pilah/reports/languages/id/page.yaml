# The report's frame, and what its sections share.

"{first} and {last}": "{first} dan {last}"
"{several} and {last}": "{several}, dan {last}"
"Figure {n}.": "Gambar {n}."
"Table {n}.": "Tabel {n}."
