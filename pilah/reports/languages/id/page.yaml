# The report's frame, verdict and sections.

"{first} and {last}": "{first} dan {last}"
"{several} and {last}": "{several}, dan {last}"
"Figure {n}.": "Gambar {n}."
"Table {n}.": "Tabel {n}."
"Before resampling": "Sebelum resampling"
"After": "Sesudah"
"{n} labels": "{n} label"
"{n} classes": "{n} kelas"
"Scroll sideways for the rest →": "Geser ke samping untuk melihat sisanya →"
"Scroll sideways for more columns →": "Geser untuk melihat kolom lainnya →"
"Do not quote these figures. The <a href=\"#verdict\">verdict</a> says why no score on these rows can be trusted.":
  "Jangan mengutip angka-angka ini. Bagian <a href=\"#verdict\">simpulan</a> menjelaskan mengapa skor pada data ini tidak dapat dipercaya."
"the winner": "model terpilih"
"Scores by label": "Skor per label"
"Scores by class": "Skor per kelas"
"{study}, trial {n}": "{study}, percobaan {n}"
"pilah report": "laporan pilah"
"Predicting {labels} in {data}": "Klasifikasi {labels} pada {data}"
"{n:,} rows": "{n:,} baris"
"{n:,} trials of the space {space}": "{n:,} percobaan dalam ruang pencarian {space}"
"one trial of the space {space}": "satu percobaan dalam ruang pencarian {space}"
"Data": "Data"
"Leaderboard": "Perbandingan model"
"Search": "Pencarian"
"Curves": "Kurva"
"What it leans on": "Fitur berpengaruh"
"Ensemble": "Ensemble"
"Mistakes": "Kesalahan"
"Methods": "Metode"
"Made by pilah {version}. To save these plots for print, add <code>--plots FOLDER</code> to <code>pilah report</code>.":
  "Dibuat dengan pilah {version}. Untuk menyimpan gambar siap cetak, tambahkan <code>--plots FOLDER</code> pada perintah <code>pilah report</code>."
"Rows that have each label, in the whole dataset":
  "Jumlah baris yang memiliki tiap label pada seluruh data"
"Rows in each class, in the whole dataset": "Sebaran kelas pada seluruh data"
"No trial resampled them.": "Tidak ada percobaan yang melakukan resampling."
"Class counts before and after {resampler}": "Sebaran kelas sebelum dan sesudah {resampler}"
"These are the training rows of the first fold of {trial}. Rows that judge a model are never resampled.":
  "Yang ditampilkan adalah data latih pada fold pertama dari {trial}. Resampling tidak pernah dilakukan pada data validasi maupun data uji."
"The best {metric} for each combination of settings":
  "Nilai {metric} terbaik untuk tiap kombinasi perlakuan"
"The leading trials": "Percobaan teratas"
"Of these {n} trials, {tied} cannot be told from the winner.":
  "Dari {n} percobaan berikut, {tied} di antaranya tidak berbeda nyata dari model terpilih."
"Of these {n} trials, none is tied with the winner.":
  "Dari {n} percobaan berikut, semua percobaan lain berbeda nyata dari model terpilih."
"The leading trials against the winner": "Perbandingan percobaan teratas dengan model terpilih"
"Search history": "Riwayat pencarian"
"Each trial's score, in order": "Skor tiap percobaan menurut urutannya"
"Complete: {complete:,}; pruned: {pruned:,}; failed: {failed:,}.":
  "Selesai: {complete:,}; dihentikan dini: {pruned:,}; gagal: {failed:,}."
"{n:,} failed:": "{n:,} percobaan gagal:"
"Score against speed": "Skor dan kecepatan"
"Each trial's score against its prediction speed":
  "Skor tiap percobaan terhadap kecepatan prediksinya"
"The line joins the trials that nothing beats on both.":
  "Garis menghubungkan percobaan yang tidak terungguli pada kedua ukuran sekaligus."
"Speeds are in processor time, on one thread, and were measured on each whole model.":
  "Kecepatan dihitung dari waktu prosesor pada satu thread dan diukur pada tiap model secara utuh."
"Speeds are in processor time, on one thread, and are estimated from the folds.":
  "Kecepatan dihitung dari waktu prosesor pada satu thread dan ditaksir dari proses validasi."
"The winner's saved model takes {size:.3g} MB.":
  "Model terpilih yang tersimpan berukuran {size:.3g} MB."
"The trials that nothing beats on both score and speed":
  "Percobaan yang optimal Pareto dalam skor dan kecepatan"
"Model": "Model"
"Which choices mattered": "Pengaturan yang berpengaruh"
"Scores under each value of the settings that mattered most":
  "Skor pada tiap nilai pengaturan yang paling berpengaruh"
"Each setting is judged alone, among complete single models, by the share of their scores' variance that it explains beyond chance. Settings that were tried together share the credit, so outside a full grid this is a hint, not a cause.":
  "Tiap pengaturan dinilai secara terpisah pada model tunggal yang selesai, berdasarkan proporsi varians skor yang dijelaskannya di luar faktor kebetulan. Pengaruh pengaturan yang dicoba bersamaan saling bercampur sehingga, di luar grid search yang lengkap, hasil ini hanya petunjuk dan bukan bukti sebab-akibat."
"{setting} always changed together with {others}.": "{setting} selalu berubah bersama {others}."
"No setting explains the scores better than chance would. The trials are too few, or too alike.":
  "Tidak ada pengaturan yang menjelaskan perbedaan skor melebihi faktor kebetulan. Percobaannya terlalu sedikit atau terlalu mirip."
"This trial is not the winner. Validation chose <b>{name}</b> (trial {n}), and this report does not change that.":
  "Percobaan ini bukan model terpilih. Validasi memilih <b>{name}</b> (percobaan {n}), dan laporan ini tidak mengubah pilihan tersebut."
"The search chose <b>{name}</b> (trial {n}), but there is no score to quote.":
  "Pencarian memilih <b>{name}</b> (percobaan {n}), tetapi tidak ada skor yang layak dikutip."
"Trial {n} is <b>{name}</b>, but there is no score to quote.":
  "Percobaan {n} adalah <b>{name}</b>, tetapi tidak ada skor yang layak dikutip."
"The winner is <b>{name}</b> (trial {n}).":
  "Model terpilih adalah <b>{name}</b> (percobaan {n})."
"Trial {n} is <b>{name}</b>.": "Percobaan {n} adalah <b>{name}</b>."
"It misses a floor, so whatever its score, it does not do what was asked.":
  "Model ini tidak memenuhi salah satu batas sehingga, berapa pun skornya, belum sesuai dengan yang disyaratkan."
"It clearly beats {guessing}.": "Kinerjanya jelas lebih baik daripada {guessing}."
"In validation it beats {guessing}.": "Pada validasi, kinerjanya lebih baik daripada {guessing}."
"It cannot be told from {guessing}.": "Kinerjanya tidak berbeda nyata dari {guessing}."
"It does worse than {guessing}.": "Kinerjanya lebih buruk daripada {guessing}."
"{metric} in validation": "{metric} pada validasi"
"{metric} on {n:,} rows of the test file": "{metric} pada {n:,} baris berkas uji"
"{metric} on {n:,} held-out rows": "{metric} pada {n:,} baris data uji"
"The score, its interval and the baseline, from 0 to 1":
  "Skor, selang kepercayaannya, dan skor pembanding, pada skala 0 sampai 1"
"The search stopped before it fitted its winner, so these are validation scores, which flatter the best trial. Continue the study for its final verdict.":
  "Pencarian berhenti sebelum model terpilih dilatih sehingga yang ditampilkan adalah skor validasi, yang cenderung terlalu optimistis bagi percobaan terbaik. Lanjutkan studi untuk memperoleh hasil akhirnya."
"No held-out rows could judge it, so this is a validation score, which flatters the best trial.":
  "Data uji tidak dapat dipakai untuk menilai model ini sehingga yang ditampilkan adalah skor validasi, yang cenderung terlalu optimistis bagi percobaan terbaik."
"No rows were held out, so this is a validation score, which flatters the best trial.":
  "Tidak ada data uji yang disisihkan sehingga yang ditampilkan adalah skor validasi, yang cenderung terlalu optimistis bagi percobaan terbaik."
"This trial could not win: {shortfall}.": "Percobaan ini tidak dapat dipilih: {shortfall}."
"The search could not meet the floor. Of the winner: {shortfall}.":
  "Pencarian tidak berhasil memenuhi batas. Model terpilih: {shortfall}."
"The search found no good model. Of the winner: {shortfall}.":
  "Pencarian tidak menemukan model yang baik. Model terpilih: {shortfall}."
"The audit looked for {checks}. It can miss these, and it cannot tell whether the labels are right, or whether new rows will be like these.":
  "Audit data memeriksa adanya {checks}. Audit dapat melewatkan hal-hal tersebut, dan tidak dapat menilai apakah label sudah benar atau apakah data baru akan serupa dengan data ini."
"Cells count predictions, of which a row has several.":
  "Sel berisi jumlah prediksi; satu baris diprediksi beberapa kali."
"Cells count rows.": "Sel berisi jumlah baris."
"These are the scores of {trial} on {n:,} held-out rows.":
  "Berikut adalah skor {trial} pada {n:,} baris data uji."
"These are the scores of {trial} on {n:,} rows of the test file.":
  "Berikut adalah skor {trial} pada {n:,} baris berkas uji."
"These are the scores of {trial} on {predictions:,} out-of-fold predictions for {n:,} rows, pooled over the repeats.":
  "Berikut adalah skor {trial} pada {predictions:,} prediksi validasi untuk {n:,} baris, yang digabungkan dari semua ulangan."
"These are the scores of {trial} on the pooled out-of-fold predictions for {n:,} rows.":
  "Berikut adalah skor {trial} pada gabungan prediksi validasi untuk {n:,} baris."
"Accuracy and macro-F1 of each label": "Akurasi dan F1 makro tiap label"
"Label": "Label"
"Precision, recall, F1 and AUC of each label": "Presisi, recall, F1, dan AUC tiap label"
"Precision, recall, F1 and AUC of each class": "Presisi, recall, F1, dan AUC tiap kelas"
"Class": "Kelas"
"Predictions": "Jumlah prediksi"
"Answers": "Jumlah jawaban"
"Means over the folds:": "Rata-rata antar-fold:"
"Overall:": "Keseluruhan:"
"Shading is the share of the true class.":
  "Warna menunjukkan proporsi terhadap kelas sebenarnya."
"The classes with the most mistakes are shown. The last two columns split predictions of the other classes into right and wrong ones.":
  "Yang ditampilkan adalah kelas dengan kesalahan terbanyak. Dua kolom terakhir memisahkan prediksi kelas lainnya menjadi yang benar dan yang salah."
"Confusion matrices": "Matriks konfusi"
"Confusion matrix of {name}": "Matriks konfusi {name}"
"Confusion matrix": "Matriks konfusi"
"Shading is the share of those with the same true answer.":
  "Warna menunjukkan proporsi terhadap baris dengan jawaban sebenarnya yang sama."
"The labels with the most mistakes are shown.":
  "Yang ditampilkan adalah label dengan kesalahan terbanyak."
"Curves and calibration": "Kurva dan kalibrasi"
"ROC curve of each label": "Kurva ROC tiap label"
"ROC curve of each class against the rest": "Kurva ROC tiap kelas terhadap kelas lainnya"
"The diagonal is guessing.": "Garis diagonal menunjukkan tebakan acak."
"Precision against recall, with average precision (AP)":
  "Kurva presisi-recall beserta average precision (AP)"
"This is the sterner test of a rare answer.":
  "Kurva ini merupakan ukuran yang lebih ketat untuk kelas yang jarang."
"Calibration": "Kurva kalibrasi"
"On the diagonal, a probability means what it says; below it, the model is too sure. Larger dots hold more answers. The mean gap is {gap:.3f}.":
  "Pada garis diagonal, probabilitas sesuai dengan kenyataan; di bawahnya, model terlalu yakin. Titik yang lebih besar mewakili lebih banyak prediksi. Rata-rata selisihnya {gap:.3f}."
"In validation, {trial} scores {score:.3f}.":
  "Pada validasi, {trial} memperoleh skor {score:.3f}."
"It is the best ensemble, but it did not win.":
  "Ini adalah ensemble terbaik, tetapi bukan model terpilih."
"The ensemble's members and their weights": "Anggota ensemble dan bobotnya"
"Member": "Anggota"
"Score alone": "Skor individual"
"Weight": "Bobot"
"A stack has no single weight for a member, so this is the member's share of the coefficients' sizes.":
  "Pada stacking, anggota tidak memiliki bobot tunggal sehingga yang ditampilkan adalah proporsinya terhadap jumlah nilai mutlak koefisien."
"The genetic search": "Algoritma genetika"
"Fitness in each generation": "Nilai fitness pada tiap generasi"
"This is the search for the weights of {trial}.":
  "Yang ditampilkan adalah pencarian bobot untuk {trial}."
"Only its last label is shown.": "Hanya label terakhir yang ditampilkan."
"Fitness is measured on the rows that chose the weights; the trial's score comes from other rows.":
  "Nilai fitness diukur pada data yang dipakai untuk menentukan bobot, sedangkan skor percobaan diukur pada data lain."
"The most confident mistakes": "Kesalahan dengan keyakinan tertinggi"
"Where a model is sure and wrong, the label is often worth checking.":
  "Jika model sangat yakin tetapi salah, label baris tersebut sering kali perlu diperiksa kembali."
"These rows judge the model, so correcting their labels towards its answers would flatter its score. <code>pilah review</code> lists training rows whose labels are worth checking.":
  "Baris berikut termasuk data uji. Mengubah labelnya mengikuti prediksi model akan membuat skor terlalu optimistis. <code>pilah review</code> menampilkan baris data latih yang labelnya perlu diperiksa."
"This study was made before pilah kept the rows' numbers.":
  "Studi ini dibuat sebelum pilah menyimpan nomor baris."
"Rows are numbered as a spreadsheet shows them.":
  "Nomor baris sama dengan yang tampil di lembar kerja."
"Rows of a DataFrame are numbered by position, from 0.":
  "Baris DataFrame dinomori menurut posisinya, mulai dari 0."
"Wrong predictions with the highest probability": "Prediksi salah dengan probabilitas tertinggi"
"Row": "Baris"
"Cells": "Isi"
"True": "Sebenarnya"
"Predicted": "Prediksi"
"Probability": "Probabilitas"
"empty": "kosong"
"The model made no mistake on these rows.": "Model tidak membuat kesalahan pada data ini."
"{n:,} more": "{n:,} lainnya"
"barely meets a floor": "memenuhi batas dengan selisih tipis"
"{low} to {high}": "{low} hingga {high}"
"The floor {floor} is met {where}, with {x:.4f}.":
  "Batas bawah {floor} terpenuhi {where}, dengan nilai {x:.4f}."
"The floor {floor} is missed {where}, with {x:.4f}.":
  "Batas bawah {floor} tidak terpenuhi {where}, dengan nilai {x:.4f}."
"The bound {bound} was not measured, because no model has been saved.":
  "Batas {bound} tidak terukur karena belum ada model yang disimpan."
"The bound {bound} is met by the saved model, with {cost}.":
  "Batas {bound} terpenuhi oleh model tersimpan, dengan nilai {cost}."
"The bound {bound} is missed by the saved model, with {cost}.":
  "Batas {bound} tidak terpenuhi oleh model tersimpan, dengan nilai {cost}."
"on the held-out rows": "pada data uji"
"on the test rows": "pada berkas uji"
"in validation": "pada validasi"
"The floor {floor} was not measured {where}.": "Batas bawah {floor} tidak terukur {where}."
"duplicate rows, columns that give the label away, and small classes":
  "baris duplikat, kolom yang membocorkan label, dan kelas yang terlalu kecil"
"Duplicate rows": "Baris duplikat"
"duplicate rows, near-copies of texts, repeated visits of one person, synthesised rows, columns and words that give the label away, calendar dates, and small classes":
  "baris duplikat, teks yang hampir sama, kunjungan berulang orang yang sama, baris sintetis, kolom dan kata yang membocorkan label, tanggal kalender, serta kelas yang terlalu kecil"
"Duplicate rows, near-copies of a text and visits of one person":
  "Baris duplikat, teks yang hampir sama, dan kunjungan orang yang sama"
"{first} or {last}": "{first} atau {last}"
"{several} or {last}": "{several}, atau {last}"
"{name}, in all labels": "{name}, pada semua label"
"{n} labels of {classes} classes": "{n} label dengan {classes} kelas"
