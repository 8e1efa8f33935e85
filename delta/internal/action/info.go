package action

import (
	"encoding/json"
	"strconv"
)

// CommitInfo says who made a commit, when and how.
type CommitInfo struct {
	// Erased marks the stub of an erased commit. It comes first, so that a file's first bytes tell.
	Erased              bool              `json:"leveeErased,omitempty"`
	InCommitTimestamp   *int64            `json:"inCommitTimestamp,omitempty"`
	Timestamp           int64             `json:"timestamp,omitempty"`
	UserName            string            `json:"userName,omitempty"`
	Operation           string            `json:"operation,omitempty"`
	OperationParameters map[string]string `json:"operationParameters,omitzero"`
	ReadVersion         *int64            `json:"readVersion,omitempty"`
	IsolationLevel      string            `json:"isolationLevel,omitempty"`
	IsBlindAppend       *bool             `json:"isBlindAppend,omitempty"`
	OperationMetrics    map[string]string `json:"operationMetrics,omitempty"`
	UserMetadata        string            `json:"userMetadata,omitempty"`
	Tags                map[string]string `json:"tags,omitempty"`
	EngineInfo          string            `json:"engineInfo,omitempty"`
	TxnID               string            `json:"txnId,omitempty"`
}

// UnmarshalJSON accepts any JSON, as the protocol lets writers store any.
// Where text is expected, other values are kept as their JSON; other fields of
// an unexpected type are left unset.
func (c *CommitInfo) UnmarshalJSON(data []byte) error {
	fields := looseObject(data)
	*c = CommitInfo{
		Erased:              looseText(fields["leveeErased"]) == "true",
		InCommitTimestamp:   looseInt(fields["inCommitTimestamp"]),
		UserName:            looseText(fields["userName"]),
		Operation:           looseText(fields["operation"]),
		OperationParameters: looseMap(fields["operationParameters"]),
		ReadVersion:         looseInt(fields["readVersion"]),
		IsolationLevel:      looseText(fields["isolationLevel"]),
		OperationMetrics:    looseMap(fields["operationMetrics"]),
		UserMetadata:        looseText(fields["userMetadata"]),
		Tags:                looseMap(fields["tags"]),
		EngineInfo:          looseText(fields["engineInfo"]),
		TxnID:               looseText(fields["txnId"]),
	}
	if t := looseInt(fields["timestamp"]); t != nil {
		c.Timestamp = *t
	}
	if blind, err := strconv.ParseBool(looseText(fields["isBlindAppend"])); err == nil {
		c.IsBlindAppend = &blind
	}
	return nil
}

func looseObject(raw []byte) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil {
		return nil
	}
	return fields
}

func looseText(raw []byte) string {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

func looseInt(raw []byte) *int64 {
	n, err := strconv.ParseInt(looseText(raw), 10, 64)
	if err != nil {
		return nil
	}
	return &n
}

func looseMap(raw []byte) map[string]string {
	fields := looseObject(raw)
	if fields == nil {
		return nil
	}
	texts := make(map[string]string, len(fields))
	for name, value := range fields {
		texts[name] = looseText(value)
	}
	return texts
}
