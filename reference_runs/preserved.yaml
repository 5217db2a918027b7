# Upstream's input files and reports (GPL-2.0-or-later). They are downloaded, never copied here.
format: 1
origin: preserved run
build: sse2
download:
  repository: davidesg/fue-python
  commit: 40b3f7bd718c3c09f1b97dd28c7a54283001bffb
  folder: tests/real_cases
runs:
- case: PRICES/GDP/Sample_1.2003_4.2019/Mod/PE.1
  inp_sha256: 502c31c149af47e4868901ea00c526b389cb807e1f199c2e7f6e627dd9b18426
  out_sha256: 7c9df3b238aeaa7a9dda38decbdc0fe49d8405bf468d02dfd8a73d767fca663f
  termcode: 1
  iterations: 5
  gradient_norm: '0.0000'
  loglik: '-69.0256059911'
- case: PRICES/GDP/Sample_1.2003_4.2019/Mod/R.1
  inp_sha256: acb88b75fd85d99e89465aa3e1e4d450f385b0757ae4a74cb357d8e5300bbb55
  out_sha256: 5aeae30f43ceffcba90ff88e8fd057cdbfb22148a3cd30780de015732c6fcf0e
  termcode: 1
  iterations: 2
  gradient_norm: '0.0000'
  loglik: '-160.6143098964'
- case: PRICES/GDP/Sample_1.2003_4.2019/Mod/R.2
  inp_sha256: b9848ee28d543245ee57df9ee147d921a51a30dc72e9a455651b9d7b32b5a526
  out_sha256: edb2fc3d52adcfb867a033dc487e3c868b17d275387675e47b2453cae8f9dfc5
  termcode: 1
  iterations: 9
  gradient_norm: '0.0000'
  loglik: '-141.8868690241'
- case: PRICES/GDP/Sample_1.2003_4.2019/Mod/SF/R.2
  inp_sha256: 1909a164c5860b0bdbebd8a6dfe0dc4b044bcbc4e22c5552204762ebe93eee56
  out_sha256: e0a48eb917d9014f0bd0a7636dd04a14d6b5025f6b6db30a6c4a8a35950d21d3
  termcode: 1
  iterations: 5
  gradient_norm: '0.0000'
  loglik: '-80.3087042225'
- case: PRICES/IPC/Mensual/sample_1.2002_12.2007/RIPC.0
  inp_sha256: af0c1d5f701c520ee83b4c4dcf383b58f0d438ab48a7407e0056c660a4cf6348
  out_sha256: d50cf5d7948f3f512b62fbb5ae770ad84712d5f033a5aadd6f1f55ad705f94c2
  termcode: 1
  iterations: 57
  gradient_norm: '0.0000'
  loglik: '-58.6021700483'
- case: PRICES/IPC/Mensual/sample_1.2002_12.2007/RIPC.1
  inp_sha256: b03cbd87b555b1f9dc226b2b352a2d5972f152441b85bc099ab97d892ae808ea
  out_sha256: fbf787e1394e6a58867123559fa2b9a89d1dcf9f987dcf96cfc39db0891a4095
  termcode: 1
  iterations: 123
  gradient_norm: '0.0000'
  loglik: '-100.9274828448'
- case: PRICES/IPC/Mensual/sample_1.2002_12.2007/RIPC.2
  inp_sha256: 9c319cc4749c622a3ce527eadf2f71f829060c3a34db195b15e32c17e03687c8
  out_sha256: 3d7354c22aee54d1732864e9bbdc147fc82b5bcfdf0830f41d475e989711d25b
  termcode: 1
  iterations: 33
  gradient_norm: '0.0000'
  loglik: '-39.5332743432'
- case: PRICES/IPC/Mensual/sample_1.2002_12.2007/RIPC.3.1
  inp_sha256: eb90db9fca3f1ad94dfeac9ad84a693aed8ffb92306a41dced41b484403d0592
  out_sha256: ffff68097d6edd7a02cb4e1a1a751dd102a8c918ca3f4257167e87c313f5c24f
  termcode: 1
  iterations: 28
  gradient_norm: '0.0000'
  loglik: '-39.8199920374'
- case: PRICES/IPC/Mensual/sample_1.2002_12.2007/RIPC.3
  inp_sha256: d2eb07e3de3a768f99afa773ece4735bda7c0121983dbe8c78000e2554517369
  out_sha256: 15785f2038b8b65d4ad9c7bf8acf4bed483829bad5f0722069a7ec2f3d700770
  termcode: 1
  iterations: 31
  gradient_norm: '0.0000'
  loglik: '-39.1764600458'
- case: PRICES/IPC/Mensual/sample_1.2002_12.2007/RIPC.4
  inp_sha256: 55043cfe4a1d2b5476b5d16b3f653760a41c85a0c0fac1bad6e3196c9a67f0c4
  out_sha256: cc1162e41c4dac50f97cb73c2e99fb31871f870a714ff02e69fed095b9a281b1
  termcode: 1
  iterations: 19
  gradient_norm: '0.0000'
  loglik: '-39.4822974885'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/Coint/R.1
  inp_sha256: ca81ff7d2ee9b495654c55eadfc0efdf61ab3b37318ee6185c5fdf24d085ddcd
  out_sha256: 8f2d83578a8059c1661ff9dbb0dfca4cf20e482343109c09f89ac78e727ca08c
  termcode: 1
  iterations: 12
  gradient_norm: '0.0000'
  loglik: '142.8682603432'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/Coint/R.2
  inp_sha256: f4ebc8832d59493f1c56e3f205cd49a0fa958f033f167d16d5663d55411c8067
  out_sha256: 0180b369625f6d03f10a392627e3b6764767d6d0ae9211695242df57b15d469c
  termcode: 1
  iterations: 7
  gradient_norm: '0.0000'
  loglik: '189.8809776965'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/Coint/R.3
  inp_sha256: e654981073351a172156167598a90110a636e46ecf708a414e34b1e50ad11e90
  out_sha256: 93ec48171a4a1a141c3e177e33740d0647d90f79a32edc75d6a1e752ac7a2bc8
  termcode: 1
  iterations: 40
  gradient_norm: '0.0000'
  loglik: '228.2017654123'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/Coint/R.4
  inp_sha256: bc25ce2b96eb76dd1f7438b1c377acdbfa778446c931b7b3791cb54fc7dccaed
  out_sha256: 21e18dbcfd4c302bd876dcfd0811a5aa779d557f354bd21d070cf8d61190e4fe
  termcode: 2
  iterations: 22
  gradient_norm: '116330.0394'
  loglik: '211.2147955479'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/PE.1
  inp_sha256: 502c31c149af47e4868901ea00c526b389cb807e1f199c2e7f6e627dd9b18426
  out_sha256: 7c9df3b238aeaa7a9dda38decbdc0fe49d8405bf468d02dfd8a73d767fca663f
  termcode: 1
  iterations: 5
  gradient_norm: '0.0000'
  loglik: '-69.0256059911'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/R.1
  inp_sha256: 3f96f86244db653b181bcb04c21d68edca1bc7a5c2f0a921d92257deaa27330f
  out_sha256: 82622f33987538d16eacbc74d29ef86ad807c7e9e202f644992baa0879d635d4
  termcode: 1
  iterations: 3
  gradient_norm: '0.0000'
  loglik: '-80.9113706253'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/R.2
  inp_sha256: 86368070a3188173d800bb19600d3293eddaefe4883ccd0a9c1a749132c9a99a
  out_sha256: 7290196da7f2481f6e51b71b4505452bb433aff84b74ee2dda10f23002cc65f1
  termcode: 1
  iterations: 8
  gradient_norm: '0.0000'
  loglik: '-72.2974038918'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/SF/R.2
  inp_sha256: 1909a164c5860b0bdbebd8a6dfe0dc4b044bcbc4e22c5552204762ebe93eee56
  out_sha256: e0a48eb917d9014f0bd0a7636dd04a14d6b5025f6b6db30a6c4a8a35950d21d3
  termcode: 1
  iterations: 5
  gradient_norm: '0.0000'
  loglik: '-80.3087042225'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/old/R.2
  inp_sha256: 6245c8ab87f90f326eb54f8cabd3f3960a8e3311d07eaef26b82ac299e739725
  out_sha256: 412196289f8d5e3243afc09b02db28a41c6aa6c626ac9f794bfea4a5341cd5b0
  termcode: 1
  iterations: 7
  gradient_norm: '0.0000'
  loglik: '54.8691279423'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/old/R.3
  inp_sha256: 8979ec330a4be8c11affa2580dd507a89f530155a09da4c65e20c2106c72d9c1
  out_sha256: 8b4c10a7070f77b84d80ce795548471d6e5b8dc30814001eaa4b9457d36d79a4
  termcode: 1
  iterations: 11
  gradient_norm: '0.0000'
  loglik: '135.3236947743'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/old/R.4
  inp_sha256: 3e0b5d783fe5faa7d4e270af3df93f109d8da20bc715f09929198bebf7b7094c
  out_sha256: 93846d32eec6dc510867dabc0830dd24ec62d59a63b6446ee9d0ed86120fddad
  termcode: 1
  iterations: 14
  gradient_norm: '0.0000'
  loglik: '174.1661689579'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/old/R.5
  inp_sha256: ce2eff8fce2aa363cc5676c7155f0d270e6e3a78cd1ba64b2ee2f6a5cfb248f7
  out_sha256: d0253b7591f7567c7c8643e0a6515044a83a88bd9eb5a910941de2ab41b6e26b
  termcode: 1
  iterations: 12
  gradient_norm: '0.0000'
  loglik: '182.8429916793'
- case: PRICES/IPC/Trimestral/Sample_1.2003_4.2019/Mod/old/R.6
  inp_sha256: 470a59d549dce94710e499758dd07a8848edf79e6d82bca003d7e6822029f916
  out_sha256: 7ae1f627d473b4ed34b063f2e157395d8a520d9447ba49e71d64f1d29578004d
  termcode: 1
  iterations: 41
  gradient_norm: '0.0000'
  loglik: '170.7130682380'
- case: PRICES/PCE/Sample_1.2003_4.2019/Mod/PE.1
  inp_sha256: 502c31c149af47e4868901ea00c526b389cb807e1f199c2e7f6e627dd9b18426
  out_sha256: 7c9df3b238aeaa7a9dda38decbdc0fe49d8405bf468d02dfd8a73d767fca663f
  termcode: 1
  iterations: 5
  gradient_norm: '0.0000'
  loglik: '-69.0256059911'
- case: PRICES/PCE/Sample_1.2003_4.2019/Mod/R.1
  inp_sha256: 906f6dc9856107ce8dda8d14b9787544afac4be0df304d9578e84f1267cf5de2
  out_sha256: c3ae0be9ebb6c51ebc2bf653d354e4ee0095c595a72b993db458e6cb3dd0e69c
  termcode: 1
  iterations: 9
  gradient_norm: '0.0000'
  loglik: '-108.2340392827'
- case: PRICES/PCE/Sample_1.2003_4.2019/Mod/R.2
  inp_sha256: 2ad485e70313c23df411feae11aff7c083b4e04974d53ad3ac6c492f7b35ad8b
  out_sha256: b9b677507d4aa8bd6d893f47b12efd51782bd6500fa85b859260ef1449053c4b
  termcode: 1
  iterations: 3
  gradient_norm: '0.0000'
  loglik: '-84.5787453474'
- case: PRICES/PCE/Sample_1.2003_4.2019/Mod/SF/R.1
  inp_sha256: 56e18cd929a5ef65a13f26db9b045a41dc5195d69df2053773c0598a9862b588
  out_sha256: 3a7439dd543124debef46e462ea8fa9bb27275d637ef6b0bac213640f9bbef73
  termcode: 1
  iterations: 2
  gradient_norm: '0.0000'
  loglik: '-118.2027090990'
- case: PRICES/PCE/Sample_1.2003_4.2019/Mod/SF/R.2
  inp_sha256: 1909a164c5860b0bdbebd8a6dfe0dc4b044bcbc4e22c5552204762ebe93eee56
  out_sha256: e0a48eb917d9014f0bd0a7636dd04a14d6b5025f6b6db30a6c4a8a35950d21d3
  termcode: 1
  iterations: 5
  gradient_norm: '0.0000'
  loglik: '-80.3087042225'
