version: "2"

linters:
  # errcheck, govet, ineffassign, staticcheck and unused.
  default: standard
  enable:
    - errorlint
    - misspell
    - nolintlint
  settings:
    errorlint:
      # %v is how an error is kept out of the chain on purpose.
      errorf: false
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
