# The prose that studies store. pilah/reports/languages/stored.py explains the patterns.
# Never remove one: studies of earlier releases keep the sentences of their time.

finding:
  # Reading the file
  "Read {read:names} of {file:text}, and not {others:names}. Choose one {what:part} with --sheet.":
    "Dari {file}, yang dibaca adalah {read}, sedangkan {others} tidak dibaca. Pilih satu {what} dengan --sheet."
  "Read {read:names} of {file:text}. Choose one {what:part} with --sheet.":
    "Dari {file}, yang dibaca adalah {read}. Pilih satu {what} dengan --sheet."
  "Read {pairs:spelling+}, and so on.": "Penulisan kelas diseragamkan: {pairs}, dan seterusnya."
  "Read {pairs:spelling+}.": "Penulisan kelas diseragamkan: {pairs}."
  "Set aside {rows:rows+}.": "Baris yang disisihkan: {rows}."
  "{name:quoted} is not a number in {rows:rows}, where it counts as missing: {example:quoted}, for example.":
    "Pada {rows}, kolom {name} tidak berisi angka sehingga dianggap kosong, misalnya {example}."
  "Empty cells of {names:names} are read as a class, {blank:text}. If they are only not labelled yet, take those rows out.":
    "Sel kosong pada kolom {names} dibaca sebagai kelas tersendiri, yaitu {blank}. Jika sel tersebut hanya belum dilabeli, keluarkan barisnya."

  # Columns
  "Left out {names:names}, because {why:reason}. --keep restores it.":
    "Kolom {names} tidak digunakan karena {why}. Gunakan --keep untuk menyertakannya kembali."
  "Left out {names:names}, because {why:reason}.": "Kolom {names} tidak digunakan karena {why}."
  "{name:quoted} is used although {why:reason}: scores may flatter.":
    "Kolom {name} tetap digunakan meskipun {why}. Skor dapat menjadi terlalu optimistis."
  "{name:quoted} is used with {words:names}, although such words alone determine the label: scores may flatter.":
    "Kolom {name} digunakan beserta kata {words}, padahal kata tersebut saja sudah menentukan label. Skor dapat menjadi terlalu optimistis."
  "Left {words:names} out of the texts of {name:quoted}, because such words alone determine the label. --keep restores them.":
    "Kata {words} dihapus dari teks pada kolom {name} karena kata tersebut saja sudah menentukan label. Gunakan --keep untuk mengembalikannya."
  "Added {names:names}. New rows need those dates.":
    "Kolom selisih hari {names} ditambahkan. Data baru harus memuat tanggal-tanggal tersebut."

  # Rows of one origin
  "Twins: {n:number} of {rows:rows} repeat an earlier one. A grouped split keeps them on one side.":
    "Sebanyak {n} dari {rows} merupakan kembaran baris sebelumnya. Pembagian data berkelompok menempatkan baris kembar pada sisi yang sama."
  "Near-copies: {n:number} {more:more}of {rows:rows} repeat<s|> the {what:content} of an earlier one, perhaps with small changes. Such rows stay on one side of every split.":
    "Sebanyak {n} {more}dari {rows} mengulang {what} baris sebelumnya, mungkin dengan sedikit perubahan. Baris semacam itu ditempatkan pada sisi yang sama dalam setiap pembagian data."
  "{rows:rows} are repeated visits of {n:number} people or things, known by <the same |>{names:names}. The visits of each stay on one side of every split.":
    "Sebanyak {rows} merupakan kunjungan berulang dari {n} orang atau objek, yang dikenali dari kolom {names}. Semua kunjungan orang atau objek yang sama ditempatkan pada sisi yang sama dalam setiap pembagian data."
  "{rows:rows} have a twin with a conflicting label, such as {example:quoted}.":
    "Sebanyak {rows} memiliki kembaran dengan label yang berbeda, misalnya {example}."
  "The table has only {rows:rows}, too few to keep equal rows on one side of a split, so it is split by row.":
    "Tabel hanya memiliki {rows}, terlalu sedikit untuk menempatkan baris identik pada sisi yang sama, sehingga data dibagi per baris."
  "In {rows:rows}, {name:quoted} repeats an earlier row's but another column differs, so they are not twins and may cross a split. --only {flag:quoted} keeps them together.":
    "Pada {rows}, isi kolom {name} sama dengan baris sebelumnya, tetapi kolom lain berbeda, sehingga baris tersebut tidak dianggap kembar dan dapat terpisah saat data dibagi. Gunakan --only {flag} agar tidak terpisah."
  "{n:number} of the {rows:rows} ({share:number}) <has|have> {what:sharing} in the data. Scores on such rows flatter.":
    "Sebanyak {n} dari {rows} ({share}) memiliki {what} di data latih. Skor pada baris semacam itu terlalu optimistis."
  "{n:number} of the {rows:rows} of {file:text} are shared with the data, as twins or by group, and are left out of its score.":
    "Sebanyak {n} dari {rows} pada {file} kembar atau sekelompok dengan data latih sehingga tidak disertakan dalam penghitungan skor."
  "Left out of the score: {rows:rows} with a twin in the search.":
    "Sebanyak {rows} tidak disertakan dalam penghitungan skor karena memiliki kembaran di data latih."

  # Synthetic rows
  "Set aside {rows:rows} of {names:names}: they {sign:sign}. pilah resamples by itself, inside the folds, where that cannot flatter a score.":
    "Sebanyak {rows} dari kelas {names} disisihkan karena {sign}. pilah melakukan resampling sendiri di dalam setiap fold sehingga skor tidak menjadi terlalu optimistis."
  "Many rows of {names:names} in {file:text} were synthesised, as SMOTE does: they {sign:sign}. They cannot be told from the real rows, so no score on this file holds on new data. Use the file as it was before oversampling, or give real rows with --test FILE to search or --on FILE to promote.":
    "Banyak baris kelas {names} pada {file} merupakan data sintetis, seperti hasil SMOTE, karena {sign}. Baris tersebut tidak dapat dibedakan dari baris asli sehingga skor apa pun pada berkas ini tidak berlaku untuk data baru. Gunakan berkas sebelum oversampling, atau berikan data asli melalui --test FILE pada perintah search atau --on FILE pada perintah promote."

  # Texts and labels
  "There is no text in {rows:rows}.": "Sebanyak {rows} tidak berisi teks."
  "In {rows:rows}, a stray quotation mark seems to have joined several rows into one text, such as {example:quoted}. Remove that mark from the file.":
    "Pada {rows}, tanda petik yang tidak berpasangan tampaknya menggabungkan beberapa baris menjadi satu teks, misalnya {example}. Hapus tanda tersebut dari berkas."
  "The labels come from a word list, so the score measures agreement with that lexicon, and not with people. Check it with `pilah evaluate` on rows you label.":
    "Label berasal dari daftar kata sehingga skor mengukur kesesuaian dengan leksikon tersebut, bukan dengan penilaian manusia. Periksa model dengan `pilah evaluate` pada data yang Anda labeli sendiri."
  "Too small to be in every fold, so scored unreliably: {classes:small}. Label more rows, or join classes with --merge.{questions:questions}":
    "Kelas berikut terlalu kecil untuk muncul di setiap fold sehingga skornya kurang andal: {classes}. Tambahkan data berlabel, atau gabungkan kelas dengan --merge.{questions}"
  "The label {name:quoted} holds {n:number} different numbers. If it is a measurement, sort it into a few classes first: a near miss counts as a mistake.":
    "Label {name} memuat {n} angka yang berbeda. Jika label ini berupa hasil pengukuran, kelompokkan dahulu ke dalam beberapa kelas, sebab prediksi yang hanya sedikit meleset pun dihitung salah."
  "The model never saw {names:names}, so {rows:rows} of {file:text} can only be its mistakes.":
    "Kelas {names} tidak ada dalam data latih sehingga {rows} pada {file} pasti salah diprediksi."

  # Time
  "The {what:content+} change along {name:quoted}. If the model is for later rows, search with --order {flag:text}, which validates on later rows too.":
    "Sebaran {what} berubah seiring {name}. Jika model akan dipakai pada data yang lebih baru, jalankan pencarian dengan --order {flag} agar validasi juga memakai data yang lebih baru."
  "In the order of {name:quoted}, rows run from {first:text} to {last:text}.":
    "Menurut urutan kolom {name}, data terentang dari {first} sampai {last}."
  "The last value of --order leaves the search only {rows:rows} before it. Give a finer column.":
    "Sebelum nilai terakhir kolom --order hanya tersisa {rows} untuk pencarian. Gunakan kolom yang lebih rinci."
  "{rows:rows} of {file:text} come before the last training row in --order, so its score is not one on later rows.":
    "Menurut kolom --order, {rows} pada {file} mendahului baris latih terakhir sehingga skornya bukan skor pada data yang lebih baru."

names:
  "{names:quoted+} and {n:number} more< classes|>": "{names}, dan {n} lainnya"
  "{names:quoted+}": "{names}"

rows:
  "{n:number} row<s|>": "{n} baris"
  "{n:number} unlabelled row<s|>": "{n} baris tanpa label"
  "{n:number} empty row<s|>": "{n} baris kosong"
  "{n:number} note or total row<s|>": "{n} baris catatan atau jumlah"
  "{n:number} title row<s|>": "{n} baris judul"
  "{n:number} unit row<s|>": "{n} baris satuan"
  "{n:number} repeated header row<s|>": "{n} baris kepala tabel yang berulang"
  "{n:number} synthetic row<s|>": "{n} baris sintetis"
  "{n:number} distinct row<s|>": "{n} baris unik"
  "{n:number} <test|held-out> row<s|>": "{n} baris data uji"

reason:
  "<it|each> is empty": "kosong"
  "<it|each> has only one value": "hanya memiliki satu nilai"
  "<it|each> orders the rows": "dipakai untuk mengurutkan baris"
  "<it|each> numbers the rows": "berisi nomor urut baris"
  "<it|each> holds ID numbers": "berisi nomor identitas"
  "<it|each> holds IDs or addresses": "berisi ID atau alamat"
  "<it|each> holds names": "berisi nama"
  "<it|each> has no header and few cells": "tidak berjudul dan hanya sedikit terisi"
  "<it|each> is marked in the file as no feature": "di dalam berkas ditandai sebagai bukan fitur"
  "<it|each> is the score from which the labels were made": "berisi skor yang menjadi dasar pelabelan"
  "<it|each> is a calendar date, and new rows will have other dates": "berisi tanggal kalender, sedangkan data baru akan memiliki tanggal lain"
  "<it|each> is a timestamp, which would make every row unlike any other": "berisi cap waktu yang membuat setiap baris berbeda dari baris lainnya"
  "<it|each> is an identifier that repeats, in a few rows for each value": "berisi pengenal yang berulang, dengan sedikit baris untuk tiap nilai"
  "nearly every row has a value of its own, like an ID": "hampir setiap baris memiliki nilai tersendiri, seperti ID"
  "<it|each> alone determines the label, which may have been computed from it": "kolom itu saja sudah menentukan label, yang mungkin memang dihitung darinya"
  "whether <it|each> is filled in follows from the label": "terisi atau tidaknya bergantung pada label"
  "<it|each> follows from the label, as a class weight or a code does": "nilainya diturunkan dari label, seperti bobot atau kode kelas"
  "<it|each> is another opinion on the label, such as a second annotator's": "berisi penilaian lain atas label, misalnya dari anotator kedua"
  "<it|each> is a part of the label: such columns give it away together": "merupakan bagian dari label, dan kolom-kolom semacam itu bersama-sama membocorkannya"

sign:
  "copy other rows of their class, as few rows of the largest do": "merupakan salinan baris lain dari kelas yang sama, hal yang jarang terjadi pada kelas terbesar"
  "have far more decimals than measured rows": "angka desimalnya jauh lebih banyak daripada hasil pengukuran"
  "end the file, and each lies between two earlier rows of its class": "berada di akhir berkas dan masing-masing terletak di antara dua baris terdahulu dari kelas yang sama"
  "lie on lines between other rows of their class": "terletak pada garis di antara baris lain dari kelas yang sama"

sharing:
  "a twin": "kembaran"
  "the same {name:quoted} as a row": "nilai {name} yang sama dengan suatu baris"
  "a twin, or the same {name:quoted} as a row,": "kembaran, atau nilai {name} yang sama dengan suatu baris,"

small:
  "{classes:class_size+} and {n:number} more": "{classes}, dan {n} kelas lainnya"
  "{classes:class_size+}": "{classes}"
class_size:
  "{name:quoted} ({rows:rows})": "{name} ({rows})"
questions:
  "": ""
  " Is {name:quoted} a misspelling of {other:quoted}?{rest:questions}": " Apakah {name} salah ketik dari {other}?{rest}"
spelling:
  "{typed:quoted} as {name:quoted}": "{typed} dibaca sebagai {name}"
part: {sheet: lembar, file: berkas}
content: {text: teks, numbers: angka, classes: kelas, words: kata}
more: {"more ": "baris lain ", "": ""}

# Why a complete trial is no good model.
shortfall:
  "gives every row the same class": "memprediksi kelas yang sama untuk semua baris"
  "is no longer in the space": "tidak lagi termasuk dalam ruang pencarian"
  "{metric:text} is undefined on the validation rows": "{metric} tidak terdefinisi pada data validasi"
  "{metric:text} is {value:number}, below {least:number}": "{metric} bernilai {value}, di bawah {least}"
  "{metric:text} is {value:number}, above {most:number}": "{metric} bernilai {value}, di atas {most}"

# Why a trial failed. A library's own error message stays as it is.
failure:
  "One fit took over {n:number} s; see --fold-timeout.": "Satu pelatihan memakan waktu lebih dari {n} detik; lihat --fold-timeout."
  "It took {n:number} GB, more than one worker's share of the memory.": "Percobaan memakai {n} GB, melebihi jatah memori satu proses pekerja."
  "It hung, doing nothing for {n:number} s.": "Percobaan macet selama {n} detik."
  "Its worker died with exit status {status:text}.": "Proses pekerjanya berhenti dengan status keluar {status}."
  "Its worker was lost.": "Proses pekerjanya terputus."
  "Its worker was lost ({error:text}).": "Proses pekerjanya terputus ({error})."
  "The fitted model cannot be sent back: {error:text}": "Model yang telah dilatih tidak dapat dikirim kembali: {error}"

# A trial's name. The first pattern that matches takes it apart.
trial:
  "{name:trial}, on {n:number} of {all:number} folds": "{name}, pada {n} dari {all} fold"
  "{name:trial} (sample of {n:number})": "{name} (sampel {n} baris)"
  "{first:trial} + {rest:trial}": "{first} + {rest}"
  "{head:head} of {n:number} models": "{head} dari {n} model"
  "{head:head} of fine-tuned {model:text} and {n:number} model<s|>": "{head} dari fine-tuning {model} dan {n} model lain"
  "{head:head} of {members:members}": "{head} dari {members}"
  "{columns:word}: {rest:trial}": "{columns}: {rest}"
  "{first:trial} & {rest:trial}": "{first} & {rest}"
  "stemmed {rest:trial}": "stemming + {rest}"
  "{weighting:weighting} {rest:trial}": "{weighting} {rest}"
  "word {low:number}-{high:number}": "kata {low}-{high}"
  "char {low:number}-{high:number}": "karakter {low}-{high}"
  "concepts {kinds:text}": "konsep {kinds}"
  "{word:word}": "{word}"
word:
  "fine-tuned {model:text}": "fine-tuning {model}"
  "{kernel:kernel} svm": "svm {kernel}"
  "logistic regression": "regresi logistik"
  "softmax regression": "regresi softmax"
  "ordinal regression": "regresi ordinal"
  "aspect model": "model aspek"
  "neural network": "jaringan saraf tiruan"
  "nearest neighbours": "k-nearest neighbor"
  "quantiles": "kuantil"
  "target-encoded": "target encoding"
  "thresholds": "ambang"
  "shared head": "penggabung bersama"
  "texts": "teks"
  "table": "tabel"
  "numbers": "numerik"
  "categories": "kategorik"
  "{name:text}": "{name}"
members:
  "{first:word}, {rest:members}": "{first}, {rest}"
  "{name:word}": "{name}"
head: {pool: pooling, blend: blending, stack: stacking, genetic fusion: fusi genetika}
weighting: {tfidf: tfidf, tfidf-log2: tfidf-log2, count: frekuensi, presence: biner}
kernel: {linear: linear, rbf: rbf, poly: polinomial, sigmoid: sigmoid, ordinal: ordinal}

baseline:
  "always guessing the largest class": "tebakan kelas mayoritas"
  "always guessing each label's commonest answer": "tebakan jawaban terbanyak pada tiap label"
