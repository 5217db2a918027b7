# The figures that upstream publishes for the 2001 program; its reports are not public.
# Only a1 has its original seeds, so only its iterations can be compared.
format: 1
origin: DRVUS run of 2001
build: x87
runs:
- case: box_jenkins/a1
  model_sha256: ff2ddaa1d098b192a4202f350566aecd945342bd1ddd67d2fed4197f7cfab9c5
  termcode: 1
  iterations: 64
  loglik: '-50.7450915148'
- case: box_jenkins/a2
  model_sha256: d997fce1884f1a7ce2a255b5b7990dd37fb653b2ff1760a94e4bb26b7707d518
  termcode: 1
  loglik: '-53.5086902793'
- case: box_jenkins/b
  model_sha256: e52c782ebf8301fc9a75a136768d7f6498be60cb8580fbcb9040670abe8bd9fa
  termcode: 1
  loglik: '-1249.974933'
- case: box_jenkins/c
  model_sha256: e3b2ffc40b74d65617de5e2ef3750e5bfc3863faf2937c7a23588e1c935f38b5
  termcode: 1
  loglik: '131.668147'
- case: box_jenkins/c2
  model_sha256: 02006908a07e79e8e2a32c75384e2402f86c3579a5171cd7d02aa7c43f8bf2a1
  termcode: 1
  loglik: '123.399306'
- case: box_jenkins/d
  model_sha256: ba989635cf90bee91ebc50666d43d5e5d2c97173239394a8c6009cd082d73b26
  termcode: 1
  loglik: '-67.751685'
- case: box_jenkins/d1
  model_sha256: c23e9f694d4a9e5877e5c409b14bccef812a9bc47a640d24de55bdd89c7d4ab7
  termcode: 1
  loglik: '-76.691867'
- case: box_jenkins/e1
  model_sha256: fe17ba271ec23a9f8316dcb843c682fb9d2f1ec4ee1454e9c9de12113177cd8a
  termcode: 1
  loglik: '-414.617409'
- case: box_jenkins/e2
  model_sha256: 24a19ea3300d030bff0e20b55692c4ebafc45ef72861ab2228f2e78cf999ea5f
  termcode: 1
  loglik: '-412.494817'
