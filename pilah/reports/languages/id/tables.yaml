# The leaderboard and the table that papers print.

"trial": "percobaan"
"difference": "selisih"
"verdict": "simpulan"
"best": "terbaik"
"tied": "tidak berbeda nyata"
"worse": "lebih buruk"
"better": "lebih baik"
"Validation scores, and each trial's paired difference from the best by {metric}, with its 95% interval. A tied trial cannot be told from the best.":
  "Skor validasi dan selisih berpasangan tiap percobaan terhadap percobaan terbaik menurut {metric}, beserta selang kepercayaan 95%. Percobaan dinyatakan tidak berbeda nyata dari yang terbaik jika selang tersebut memuat nol."
"Where one has fewer folds, the difference is on the folds that both have.":
  "Jika jumlah fold berbeda, selisih dihitung pada fold yang dimiliki keduanya."
"as mean ± standard deviation over the folds": "sebagai rata-rata ± simpangan baku antar-fold"
"on one split": "pada satu pembagian data"
"Validation {metrics} of each cell's best trial by {ranked_by}, {how}.":
  "Nilai {metrics} validasi dari percobaan terbaik di tiap sel menurut {ranked_by}, {how}."
"In every cell: {settings}.": "Pada semua sel: {settings}."
"† Misses a floor, or gives every row the same class.":
  "† Tidak memenuhi batas bawah, atau memprediksi kelas yang sama untuk semua baris."
"‡ Barely meets a floor, so it ranks below those with a margin.":
  "‡ Memenuhi batas bawah dengan selisih tipis sehingga peringkatnya diturunkan."
"§ Has a fine-tuned encoder, and was scored on the first folds only.":
  "§ Memuat encoder hasil fine-tuning dan hanya dinilai pada fold awal."
"no {name}": "tanpa {name}"
