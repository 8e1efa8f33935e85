package s3store

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"github.com/levee/levee/storage"
)

const maxDeleteBatch = 1000

func (s *store) Delete(ctx context.Context, locs ...storage.Location) error {
	var errs []error
	byBucket := map[string][]storage.Location{}
	for _, loc := range locs {
		switch {
		case keyOf(loc) == "":
		case len(locs) == 1 || checkLocation(loc) != nil || !fitsXML(keyOf(loc)):
			errs = append(errs, s.deleteOne(ctx, loc))
		default:
			byBucket[loc.Host()] = append(byBucket[loc.Host()], loc)
		}
	}
	for _, bucket := range slices.Sorted(maps.Keys(byBucket)) {
		for batch := range slices.Chunk(byBucket[bucket], maxDeleteBatch) {
			errs = append(errs, s.deleteBatch(ctx, batch)...)
		}
	}
	return errors.Join(errs...)
}

// fitsXML is false for a key that a batch could turn into another one.
func fitsXML(key string) bool {
	return utf8.ValidString(key) && !strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsGraphic(r) })
}

func (s *store) deleteOne(ctx context.Context, loc storage.Location) error {
	in := &s3.DeleteObjectInput{}
	in.Bucket, in.Key = address(loc)
	_, err := send(s, loc, func(o option) (*s3.DeleteObjectOutput, error) { return s.client.DeleteObject(ctx, in, o) })
	return deleteError(loc, err)
}

func deleteError(loc storage.Location, err error) error {
	if err = pathError("delete", loc, err); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// deleteBatch returns an error for each object that may still be there.
func (s *store) deleteBatch(ctx context.Context, batch []storage.Location) (errs []error) {
	in := &s3.DeleteObjectsInput{Bucket: new(batch[0].Host()), Delete: &types.Delete{Quiet: new(true)}}
	byKey := map[string]storage.Location{}
	for _, loc := range batch {
		byKey[keyOf(loc)] = loc
		in.Delete.Objects = append(in.Delete.Objects, types.ObjectIdentifier{Key: new(keyOf(loc))})
	}
	out, err := send(s, batch[0], func(o option) (*s3.DeleteObjectsOutput, error) { return s.client.DeleteObjects(ctx, in, o) })
	if err != nil {
		for _, loc := range batch {
			errs = append(errs, pathError("delete", loc, err))
		}
		return errs
	}
	for _, failed := range out.Errors {
		err := &smithy.GenericAPIError{Code: aws.ToString(failed.Code), Message: aws.ToString(failed.Message)}
		switch loc, asked := byKey[aws.ToString(failed.Key)]; {
		case !asked:
			errs = append(errs, pathError("delete", batch[0].Parent(), err))
		case err.Code == "InternalError" || err.Code == "SlowDown": // inside a 200, where the SDK does not look
			errs = append(errs, s.deleteOne(ctx, loc))
		default:
			errs = append(errs, deleteError(loc, err))
		}
	}
	return errs
}
