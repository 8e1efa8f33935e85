package action

// The Txn of LedgerApp names the list of files that COPY INTO has loaded. At
// the version EmptyLedger there is no list: replacing a table sets that.
const (
	LedgerApp         = "levee.copyinto"
	EmptyLedger int64 = 0
)
