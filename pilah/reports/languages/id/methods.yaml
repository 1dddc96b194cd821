# The methods, and how to reproduce a study.

"An interval allows for the luck of which rows judged the model, and counts twins and groups together. On validation scores it flatters the trial that was selected as the best.":
  "Selang kepercayaan memperhitungkan faktor kebetulan dalam pemilihan baris yang menilai model; baris yang kembar atau sekelompok dihitung sebagai satu kesatuan. Pada skor validasi, selang ini cenderung terlalu optimistis bagi percobaan yang terpilih."
"To reproduce it": "Cara mereproduksi hasil"
"All settings of {trial}": "Semua pengaturan {trial}"
"The space that was searched": "Ruang pencarian"
"The dataset {data} held {rows:,} rows, labelled in {labels} with {n} classes each.":
  "Dataset {data} terdiri atas {rows:,} baris dengan label {labels}, yang masing-masing memiliki {n} kelas."
"The dataset {data} held {rows:,} rows, with {n} yes-or-no labels that do not exclude each other.":
  "Dataset {data} terdiri atas {rows:,} baris dengan {n} label biner yang tidak saling meniadakan."
"The dataset {data} held {rows:,} rows, labelled in {labels} with {n} classes.":
  "Dataset {data} terdiri atas {rows:,} baris dengan label {labels} yang memiliki {n} kelas."
"The labels were made by a lexicon, so every score measures agreement with that lexicon.":
  "Label dibuat secara otomatis dengan leksikon sehingga semua skor mengukur kesesuaian dengan leksikon tersebut."
"Rows that had been synthesised from others were removed first.":
  "Baris sintetis yang dibangkitkan dari baris lain telah dikeluarkan terlebih dahulu."
"Because they give the label away, {words} were removed from {name}.":
  "Kata {words} dihapus dari kolom {name} karena membocorkan label."
"one text column": "satu kolom teks"
"text columns": "kolom teks"
"one numeric column": "satu kolom numerik"
"numeric columns": "kolom numerik"
"one categorical column": "satu kolom kategorik"
"categorical columns": "kolom kategorik"
"The features came from {columns}.": "Fitur diambil dari {columns}."
"The latest {share:.3g}% of the rows by “{order}” was held out before the search.":
  "Sebelum pencarian model, {share:.3g}% data terbaru menurut “{order}” disisihkan sebagai data uji."
"A stratified {share:.3g}% of the rows was held out before the search.":
  "Sebelum pencarian model, {share:.3g}% data disisihkan secara terstratifikasi sebagai data uji."
"A separate file served as the test set.": "Data uji berasal dari berkas terpisah."
"On the other {n:,} rows, candidates were compared by {metric} {scheme} (seed {seed}).":
  "Pada {n:,} baris selebihnya (data latih), kandidat model dibandingkan berdasarkan {metric} {scheme} (seed {seed})."
"Candidates were compared by {metric} {scheme} (seed {seed}).":
  "Kandidat model dibandingkan berdasarkan {metric} {scheme} (seed {seed})."
"All candidates had the same splits, or for a fine-tuned encoder the first of them.":
  "Semua kandidat memakai pembagian data yang sama; encoder hasil fine-tuning hanya memakai pembagian awal."
"All candidates had the same splits.": "Semua kandidat memakai pembagian data yang sama."
"Every fitted step, including any vocabulary, scaling, selection or resampling, saw training rows only.":
  "Setiap tahap yang belajar dari data, termasuk penyusunan kosakata, penskalaan, seleksi fitur, dan resampling jika digunakan, hanya memakai data latih."
"The original classes {old} were merged into “{new}”.":
  "Kelas asal {old} digabungkan menjadi “{new}”."
"The original class “{old}” was counted as “{new}”.":
  "Kelas asal “{old}” dihitung sebagai “{new}”."
"under {k}-fold forward-chaining validation, in which each fold was scored on later rows, by “{order}”, than it was trained on":
  "dengan validasi forward-chaining {k}-fold, yaitu tiap fold dinilai pada data yang menurut “{order}” lebih baru daripada data latihnya"
"on one 80:20 split into earlier and later rows by “{order}”":
  "pada satu pembagian 80:20 menjadi data terdahulu dan data terbaru menurut “{order}”"
"under stratified {k}-fold cross-validation, repeated {n} times":
  "dengan validasi silang {k}-fold terstratifikasi yang diulang {n} kali"
"under stratified {k}-fold cross-validation": "dengan validasi silang {k}-fold terstratifikasi"
"on {n} stratified 80:20 splits": "pada {n} pembagian 80:20 terstratifikasi"
"on one stratified 80:20 split": "pada satu pembagian 80:20 terstratifikasi"
"Rows with the same “{group}”": "Baris dengan nilai “{group}” yang sama"
"{rows} were left out of a split's scoring if one of them was among its training rows.":
  "{rows} tidak ikut dinilai apabila salah satunya terdapat dalam data latih."
"{rows} were kept on one side of every split.":
  "{rows} ditempatkan pada sisi yang sama dalam setiap pembagian data."
"Duplicate rows could fall on both sides of a split.":
  "Baris duplikat dapat berada pada kedua sisi pembagian data."
"an ensemble of {n} models": "ensemble dari {n} model"
"The selected model used {model}.": "Model yang terpilih adalah {model}."
"The model reported here is trial {n}, which validation did not select; it selected trial {winner}. It used {model}.":
  "Model yang dilaporkan di sini adalah percobaan {n}, yang tidak terpilih dalam validasi; yang terpilih adalah percobaan {winner}. Model ini berupa {model}."
"Member {n} (weight {weight:.0%}; validation {metric} {score:.3f} alone) used {model}.":
  "Anggota {n} (bobot {weight:.0%}; {metric} validasi {score:.3f} jika berdiri sendiri) adalah {model}."
"Its other steps were those of member {n}.": "Tahap lainnya sama dengan anggota {n}."
"tuned decision thresholds": "optimasi ambang keputusan"
"logarithmic pooling": "pooling logaritmik"
"fusion with weights from a genetic algorithm": "fusi dengan bobot dari algoritma genetika"
"Any missing number was replaced by the training mean, and marked by an indicator.":
  "Nilai numerik yang kosong, jika ada, diisi dengan rata-rata data latih dan diberi kolom penanda."
"slang words": "kata tidak baku"
"protected words": "kata yang dilindungi"
"The preprocessing also used the study's own {lists}.":
  "Prapemrosesan juga memakai daftar buatan sendiri yang berisi {lists}."
"The encoder was fine-tuned with Adam for {epochs:.3g} epochs, and its word embeddings were frozen.":
  "Fine-tuning encoder dilakukan dengan Adam selama {epochs:.3g} epoch, dengan embedding kata dibekukan."
"This was done {n} times, with the rows in different orders, and the weights were averaged.":
  "Proses ini dilakukan {n} kali dengan urutan data yang berbeda, lalu bobotnya dirata-ratakan."
"Because of its cost, it was validated on only {n} of the splits, and so was any ensemble that held it.":
  "Karena biaya komputasinya besar, encoder ini beserta ensemble yang memuatnya hanya divalidasi pada {n} pembagian data."
"It was not fitted afresh for the holdout or for all rows, but trained further on each set of rows once that set had been scored.":
  "Untuk pengujian dan model akhir, pelatihan tidak diulang dari awal, melainkan dilanjutkan pada tiap himpunan data setelah himpunan itu selesai dinilai."
"Each label had a classifier of its own.": "Tiap label memiliki pengklasifikasi tersendiri."
"Probabilities were calibrated by temperature scaling.":
  "Probabilitas dikalibrasi dengan temperature scaling."
"Of {n} candidate members, {kept} got a weight.":
  "Dari {n} calon anggota, {kept} di antaranya memperoleh bobot."
"That applies to the members other than the fine-tuned encoder, which was then pooled with their combination.":
  "Cara tersebut berlaku untuk anggota selain encoder hasil fine-tuning; encoder kemudian digabungkan dengan hasilnya melalui pooling."
"One combination was fitted for all labels.":
  "Satu penggabung yang sama dilatih untuk semua label."
"Before the likeliest class was chosen, each probability was divided by a tuned power of its class's share.":
  "Sebelum kelas ditetapkan, tiap probabilitas dibagi dengan proporsi kelasnya yang dipangkatkan dengan nilai hasil optimasi."
"The classes' decision thresholds were tuned for the metric and any floors.":
  "Ambang keputusan tiap kelas dioptimalkan terhadap metrik serta batas yang disyaratkan, jika ada."
"This last stage was fitted on out-of-fold predictions, and scored on each fold after fitting on earlier rows only.":
  "Tahap terakhir ini dilatih pada prediksi validasi (out-of-fold) dan dinilai pada tiap fold setelah dilatih hanya dengan data terdahulu."
"This last stage was fitted on out-of-fold predictions, and scored by cross-fitting on rows that it had not seen.":
  "Tahap terakhir ini dilatih pada prediksi validasi (out-of-fold) dan dinilai secara cross-fitting pada data yang tidak dipakai untuk melatihnya."
"The members were stacked, with a logistic regression (C = {C:g}) on their log-probabilities as the meta-learner.":
  "Anggota digabungkan secara stacking, dengan regresi logistik (C = {C:g}) atas log-probabilitasnya sebagai meta-learner."
"The members' log-probabilities were summed with weights that a genetic algorithm chose to maximise {metric}. It had {population} individuals, {generations} generations, tournaments of three, one elite, blend crossover (probability {crossover:g}; α = {alpha:g}) and Gaussian mutation (probability {mutation:g}; σ = {sigma:g}).":
  "Log-probabilitas anggota dijumlahkan dengan bobot yang dicari oleh algoritma genetika untuk memaksimalkan {metric}. Algoritma tersebut memakai {population} individu, {generations} generasi, seleksi turnamen berukuran tiga, satu individu elite, blend crossover (peluang {crossover:g}; α = {alpha:g}), dan mutasi Gaussian (peluang {mutation:g}; σ = {sigma:g})."
"The members' log-probabilities were summed with non-negative weights and a bias for each class, fitted by maximum likelihood (logarithmic pooling).":
  "Log-probabilitas anggota dijumlahkan dengan bobot tak negatif dan satu bias per kelas yang ditaksir dengan metode kemungkinan maksimum (pooling logaritmik)."
"The sum was then corrected by a stacked logistic regression with an L2 penalty of {penalty:g} (blending).":
  "Hasilnya kemudian dikoreksi oleh regresi logistik secara stacking dengan penalti L2 sebesar {penalty:g} (blending)."
"a scikit-learn pipeline of {steps}": "pipeline scikit-learn yang terdiri atas {steps}"
"The input was {columns}.": "Masukan yang digunakan adalah {columns}."
"The texts of a row were joined into one.": "Teks-teks pada satu baris digabungkan menjadi satu."
"Some candidates joined the texts of a row into one.":
  "Sebagian kandidat menggabungkan teks-teks pada satu baris menjadi satu."
"In some candidates, {clause}.": "Pada sebagian kandidat, {clause}."
"Some candidates were fitted on a sample of the training rows.":
  "Sebagian kandidat dilatih pada sampel data latih."
"It was fitted on a sample of {n} training rows in each fold, and on the same share of the rows at the end.":
  "Model dilatih pada sampel sebanyak {n} baris data latih di tiap fold, dan pada proporsi yang sama saat pelatihan akhir."
"texts were represented by {x}": "teks direpresentasikan dengan {x}"
"terms were weighted by {x}": "pembobotan term dilakukan dengan {x}"
"categories were converted by {x}": "nilai kategorik dikodekan dengan {x}"
"numbers were scaled by {x}": "nilai numerik diskalakan dengan {x}"
"features were selected by {x}": "fitur diseleksi dengan {x}"
"the training rows were resampled by {x}": "data latih diseimbangkan dengan {x}"
"{first} together with {last}": "{first} bersama {last}"
"{setting} of {step}": "{setting} pada {step}"
"Texts were preprocessed by {steps}.": "Prapemrosesan teks meliputi {steps}."
"Preprocessing always included {steps}.": "Prapemrosesan teks selalu meliputi {steps}."
"Candidates were tried with and without {steps}.": "Kandidat dicoba dengan dan tanpa {steps}."
"The study was continued. Run these in order, in a folder that does not hold it yet.":
  "Studi ini pernah dilanjutkan. Jalankan langkah berikut secara berurutan di folder yang belum memuat studi ini."
"The words in capitals stand for objects that were given to pilah.search in Python.":
  "Kata berhuruf kapital mewakili objek yang diberikan kepada pilah.search di Python."
"Some of the study's searches were interrupted or left no record, so a new run may try other candidates.":
  "Sebagian pencarian dalam studi ini terputus atau tidak tercatat sehingga pencarian ulang dapat mencoba kandidat yang berbeda."
"The space was edited after {n:,} trials. Only its last version is kept, and the earlier steps used another.":
  "Ruang pencarian diubah setelah {n:,} percobaan. Hanya versi terakhirnya yang tersimpan, sedangkan langkah sebelumnya memakai versi lain."
"The search had a time limit, so which trials it runs depends on the machine's speed.":
  "Pencarian dibatasi waktu sehingga percobaan yang dijalankan bergantung pada kecepatan komputer."
"From the stored study, this gives the very model of this report:":
  "Dari studi yang tersimpan, perintah berikut menghasilkan model yang persis sama dengan model dalam laporan ini:"
"No score is reported, because none on these rows can be trusted.":
  "Tidak ada skor yang dilaporkan karena skor pada data ini tidak dapat dipercaya."
"the ensemble": "ensemble"
"the model": "model"
"In validation, the {metric} of {model} was {score:.3f} ± {std:.3f} (mean ± standard deviation over {n} splits).":
  "Pada validasi, {model} memperoleh {metric} sebesar {score:.3f} ± {std:.3f} (rata-rata ± simpangan baku dari {n} pembagian data)."
"In validation, the {metric} of {model} was {score:.3f}.":
  "Pada validasi, {model} memperoleh {metric} sebesar {score:.3f}."
"the {n:,} held-out rows": "{n:,} baris data uji"
"the {n:,} rows of the test file": "{n:,} baris berkas uji"
"The model was then fitted on all the searched rows. On {rows} it scored {score:.3f} (95% interval {low:.3f} to {high:.3f}), against {baseline:.3f} for {guessing}.":
  "Model kemudian dilatih dengan seluruh data latih. Pada {rows}, model memperoleh skor {score:.3f} (selang kepercayaan 95%: {low:.3f} hingga {high:.3f}), sedangkan {guessing} memperoleh {baseline:.3f}."
"For {guessing}, the score was {baseline:.3f}.":
  "Sebagai pembanding, {guessing} memperoleh {baseline:.3f}."
"The same rows selected the model and scored it, so this estimate is optimistic.":
  "Data yang sama dipakai untuk memilih sekaligus menilai model sehingga taksiran ini cenderung optimistis."
"The interval is Agresti and Coull's, with a jackknife standard error.":
  "Selang tersebut dihitung dengan metode Agresti-Coull dan galat baku jackknife."
"It is widened to cover the model that is saved for use, which is fitted again on all rows, the held-out ones included.":
  "Selang diperlebar agar berlaku pula bagi model yang disimpan untuk digunakan, yang dilatih ulang dengan seluruh data, termasuk data uji."
"The held-out rows took no part in choosing the model or its settings.":
  "Data uji tidak dilibatkan dalam pemilihan model maupun hiperparameternya."
"Trials of another study had been scored on some or all of the held-out rows before this model was selected, so those scores may have guided the choice.":
  "Sebelum model ini dipilih, percobaan dari studi lain telah dinilai pada sebagian atau seluruh data uji, sehingga skornya mungkin memengaruhi pemilihan."
"Macro averages are taken over the labels, and accuracy is the share of rows with every label right.":
  "Rata-rata makro dihitung antarlabel, sedangkan akurasi adalah proporsi baris yang semua labelnya benar."
"Averages of precision, recall and F1 are taken over the answers for all labels together, with classes of the same name counted as one, and accuracy is the share of rows with every label right.":
  "Rata-rata presisi, recall, dan F1 dihitung atas jawaban semua label sekaligus, dengan kelas yang bernama sama dianggap satu kelas. Akurasi adalah proporsi baris yang semua labelnya benar."
"Averages of precision, recall and F1 are taken over the answers for all labels together, and accuracy is the share of rows with every label right.":
  "Rata-rata presisi, recall, dan F1 dihitung atas jawaban semua label sekaligus. Akurasi adalah proporsi baris yang semua labelnya benar."
"None of the scored rows has {names}.":
  "Tidak satu pun baris yang dinilai memiliki kelas {names}."
"Only the test file has {names}.": "Kelas {names} hanya terdapat pada berkas uji."
"Such a label counts as zero in macro averages.":
  "Label semacam itu dihitung nol dalam rata-rata makro."
"Macro averages of precision, recall and F1 are over the {n} classes that occur in those rows or in their predictions.":
  "Rata-rata makro presisi, recall, dan F1 dihitung atas {n} kelas yang muncul pada baris tersebut atau pada prediksinya."
"other trials": "percobaan lain"
"{n:,} other trials": "{n:,} percobaan lain"
"trials {numbers}": "percobaan {numbers}"
"trial {n}": "percobaan {n}"
"The holdout was used to score {trials} before the search went on and selected its present model, so they may have guided that choice.":
  "Data uji telah dipakai untuk menilai {trials} sebelum pencarian dilanjutkan dan menghasilkan model terpilih saat ini, sehingga hasilnya mungkin ikut memengaruhi pilihan tersebut."
"After validation had selected the model, the holdout was used to score {trials} too. That did not change the choice.":
  "Setelah model dipilih melalui validasi, data uji juga dipakai untuk menilai {trials}. Hal itu tidak mengubah model terpilih."
"at least {n:,.12g} {unit}": "minimal {n:,.12g} {unit}"
"at most {n:,.12g} {unit}": "maksimal {n:,.12g} {unit}"
"The bound of {required}": "Batas {required}"
"by the saved model": "pada model tersimpan"
"The floor of {least:g} on {metric}": "Batas bawah {least:g} untuk {metric}"
"{floor} was not measured.": "{floor} tidak terukur."
"{floor} was met {where}, with {score}.": "{floor} terpenuhi {where}, dengan nilai {score}."
"{floor} was missed {where}, with {score}.":
  "{floor} tidak terpenuhi {where}, dengan nilai {score}."
"The search was run with {software}.":
  "Pencarian model dan hiperparameter dijalankan dengan {software}."
"It had one candidate.": "Hanya ada satu kandidat yang dicoba."
"All {n:,} trials completed.": "Sebanyak {n:,} percobaan dijalankan dan seluruhnya selesai."
"Of {n:,} trials, {complete:,} completed, and the rest were stopped early or failed.":
  "Dari {n:,} percobaan, {complete:,} berhasil diselesaikan, sedangkan sisanya dihentikan dini atau gagal."
"An edit to the search space ruled out {n:,} more.":
  "Selain itu, {n:,} percobaan gugur karena ruang pencarian diubah."
"The completed trials covered {classifiers}.": "Percobaan yang selesai mencakup {classifiers}."
"The search also tried {heads}, on the out-of-fold predictions of those trials.":
  "Pencarian juga mencoba {heads} berdasarkan prediksi validasi (out-of-fold) percobaan-percobaan tersebut."
"It was a grid search.": "Metode yang digunakan adalah grid search."
"Its budget was limited, so it may not have tried every combination.":
  "Karena jumlah percobaan atau waktunya dibatasi, ada kemungkinan tidak semua kombinasi dicoba."
"at random": "secara acak"
"by Optuna's tree-structured Parzen estimator":
  "dengan tree-structured Parzen estimator dari Optuna"
"Candidates were taken first from a fixed list, and any further ones were drawn {how}.":
  "Kandidat mula-mula diambil dari daftar tetap; kandidat selebihnya, jika ada, dipilih {how}."
"Candidates were drawn {how}.": "Kandidat dipilih {how}."
"Sastrawi for Indonesian, Porter for English":
  "Sastrawi untuk bahasa Indonesia, Porter untuk bahasa Inggris"
"stop-word removal (sparing negations and other words that carry opinion)":
  "penghapusan stopword (kecuali kata negasi dan kata lain yang memuat opini)"
"stop-word removal": "penghapusan stopword"
"removal of {what}": "penghapusan {what}"
"masking of {what}": "penyamaran {what}"
"removal of the # sign": "penghapusan tanda pagar"
"Each label applied to {n} rows.": "Tiap label dimiliki oleh {n} baris."
"Each class had {n} rows.": "Tiap kelas terdiri atas {n} baris."
"“{name}” (n = {n:,})": "“{name}” (n = {n:,})"
"The labels were {sizes}.": "Label-label tersebut adalah {sizes}."
"The classes were {sizes}.": "Kelas yang digunakan adalah {sizes}."
"By default, any numbers were scaled and any categories one-hot encoded for the classifiers that need that.":
  "Secara bawaan, penskalaan nilai numerik dan one-hot encoding nilai kategorik dilakukan bagi algoritma yang memerlukannya."
"The {space} space was searched on the same folds. Its best trial (of {n:,} completed) had a validation {metric} of {score:.3f}, against this model's {own:.3f}: a difference of {cost:+.3f} (95% interval {low:+.3f} to {high:+.3f}).":
  "Ruang pencarian {space} juga ditelusuri pada fold yang sama. Percobaan terbaiknya (dari {n:,} yang selesai) memperoleh {metric} validasi {score:.3f}, sedangkan model ini {own:.3f}, sehingga selisihnya {cost:+.3f} (selang kepercayaan 95%: {low:+.3f} hingga {high:+.3f})."
"Of that trial: {shortfall}.": "Pada percobaan tersebut: {shortfall}."
