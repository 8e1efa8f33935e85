package lineage

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

const (
	producer      = "https://github.com/levee/levee"
	specification = "https://openlineage.io/spec/"
)

type object = map[string]any

func facet(version, name string, fields object) object {
	fields["_producer"], fields["_schemaURL"] = producer, specification+"facets/"+version+"/"+name+".json#/$defs/"+name
	return fields
}

// OpenLineage gives the event as the two RunEvents, START and COMPLETE, that the
// specification asks of a run. A job may have many events, so each is a run of its
// own, and the facet externalQuery has the id that the metastore keeps.
//
// namespace is that of jobs, tables and views.
func (e *Event) OpenLineage(namespace string) (events [][]byte) {
	inputs, outputs := []object{}, []object{}
	for i, d := range e.Sources {
		if slices.IndexFunc(e.Sources, d.Same) == i {
			inputs = append(inputs, d.describe(namespace, object{}))
		}
	}
	job := object{"namespace": namespace, "name": cmp.Or(e.Job, "read")}
	if e.Target != nil {
		outputs = append(outputs, e.Target.describe(namespace, e.columnFacets(namespace)))
		job["name"] = cmp.Or(e.Job, "write "+e.Target.Name)
	}
	if e.Statement != "" {
		job["facets"] = object{"sql": facet("1-1-0", "SQLJobFacet", object{"query": e.Statement})}
	}
	event := object{
		"producer": producer, "schemaURL": specification + "2-0-2/OpenLineage.json#/$defs/RunEvent",
		"eventTime": e.Time.UTC().Format(time.RFC3339Nano), "job": job, "inputs": inputs, "outputs": outputs,
		"run": object{"runId": uuid.Must(uuid.NewV7()).String(), "facets": object{
			"externalQuery": facet("1-0-2", "ExternalQueryRunFacet", object{"externalQueryId": e.ID, "source": namespace}),
		}},
	}
	for _, kind := range []string{"START", "COMPLETE"} {
		event["eventType"] = kind
		text, _ := json.Marshal(event) // texts in maps and lists cannot fail
		events = append(events, text)
	}
	return events
}

func (e *Event) columnFacets(namespace string) object {
	inputs := map[string][]object{}
	seen := map[[4]string]bool{}
	for _, c := range e.Columns {
		space, name := c.Source.identify(namespace)
		if key := [4]string{space, name, c.From, c.To}; !seen[key] {
			inputs[c.To], seen[key] = append(inputs[c.To], object{"namespace": space, "name": name, "field": c.From}), true
		}
	}
	if len(inputs) == 0 {
		return object{}
	}
	fields := object{}
	for column, list := range inputs {
		fields[column] = object{"inputFields": list}
	}
	return object{"columnLineage": facet("1-2-0", "ColumnLineageDatasetFacet", object{"fields": fields})}
}

func (d *Dataset) describe(namespace string, facets object) object {
	if d.Log != nil {
		facets["version"] = facet("1-0-1", "DatasetVersionDatasetFacet", object{"datasetVersion": strconv.FormatInt(d.Log.Version, 10)})
	}
	space, name := d.identify(namespace)
	return object{"namespace": space, "name": name, "facets": facets}
}

// identify follows OpenLineage's naming conventions for a path.
func (d *Dataset) identify(namespace string) (space, name string) {
	if d.ID != "" {
		return namespace, d.Name
	}
	scheme, rest, _ := strings.Cut(d.Name, "://")
	host, path, _ := strings.Cut(rest, "/")
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	if scheme == "file" {
		return scheme, "/" + path
	}
	return scheme + "://" + host, cmp.Or(path, "/")
}
