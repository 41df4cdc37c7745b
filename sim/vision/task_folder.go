package vision

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rulelab/sim/internal/finite"
	"rulelab/sim/internal/home"
	"rulelab/sim/vision/internal/render"
)

// Folder is a task whose stimuli are image files, in subfolders of dir. Either
//
//   - the subfolders are named by their signed differences, such as -5, -1, 1 and 5, with the references in 0; or
//   - there are two of any names, which get the differences −1 and 1 in alphabetical order.
//
// Without a subfolder 0, the reference is the mean of the training images. Images are made grey and stretched to
// 227 × 227. A quarter of each subfolder is held out of training, and tests use only those. A subfolder's only
// image serves for both, with fresh pixel noise. [LoadPhotos] lists the formats.
func Folder(dir string) (Task, error) {
	names, err := imageNames(dir)
	if err != nil {
		return Task{}, err
	}
	differences, err := differencesOf(names)
	if err != nil {
		return Task{}, fmt.Errorf("vision: the folder %s: %w", dir, err)
	}
	photos, err := LoadPhotos(dir, maxPhotos, 0)
	if err != nil {
		return Task{}, err
	}
	var images []*image.Gray
	for _, photo := range photos.Images {
		grey := image.NewGray(photo.Rect)
		draw.Draw(grey, grey.Rect, photo, image.Point{}, draw.Src)
		images = append(images, grey)
	}
	return Task{kind: folderTask, name: filepath.Base(dir), folder: newFolder(images, differences)}, nil
}

func imageNames(dir string) ([]string, error) {
	path, err := home.Expand(dir)
	if err != nil {
		return nil, fmt.Errorf("vision: %w", err)
	}
	names, err := render.ListFiles(path)
	if err == nil && len(names) > maxPhotos {
		err = fmt.Errorf("it has %d files, and the limit is %d", len(names), maxPhotos)
	}
	if err != nil {
		return nil, fmt.Errorf("vision: cannot read a task from %s: %w", dir, err)
	}
	return names, nil
}

// differencesOf returns the difference that each file's subfolder stands for.
func differencesOf(names []string) ([]float64, error) {
	subfolders := make([]string, len(names))
	for i, name := range names {
		var inside bool
		if subfolders[i], _, inside = strings.Cut(name, "/"); !inside {
			return nil, fmt.Errorf("%s is in no subfolder, so nothing says what the answer to it is", name)
		}
	}
	distinct := slices.Compact(slices.Clone(subfolders))
	meaning, err := signedNames(distinct)
	if err != nil && len(distinct) == 2 {
		slices.SortStableFunc(distinct, func(a, b string) int {
			return strings.Compare(strings.ToLower(a), strings.ToLower(b))
		})
		meaning, err = map[string]float64{distinct[0]: -1, distinct[1]: 1}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("it needs two subfolders, or some named by signed differences such as -5, 0 and 5; "+
			"it has %q, and %w", distinct, err)
	}
	differences := make([]float64, len(names))
	for i, subfolder := range subfolders {
		differences[i] = meaning[subfolder]
	}
	return differences, nil
}

// signedNames reads names as numbers, each of which must come with its negative.
func signedNames(names []string) (map[string]float64, error) {
	numbers := map[string]float64{}
	for _, name := range names {
		x, err := strconv.ParseFloat(name, 64)
		if err != nil || !finite.Is(x) {
			return nil, fmt.Errorf("%q is no number", name)
		}
		numbers[name] = x
	}
	all := slices.Sorted(maps.Values(numbers))
	for _, x := range all {
		if !slices.Contains(all, -x) {
			return nil, fmt.Errorf("%g comes without %g", x, -x)
		}
	}
	if slices.Max(all) == 0 {
		return nil, errors.New("there are no targets")
	}
	return numbers, nil
}

// A folder holds a task's images, and does not change.
type folder struct {
	images      []*image.Gray
	differences []float64
	checksum    string
	// training and testing are the images of each difference.
	training, testing map[float64][]*image.Gray
}

func newFolder(images []*image.Gray, differences []float64) *folder {
	f := &folder{images: images, differences: differences}
	f.training, f.testing = map[float64][]*image.Gray{}, map[float64][]*image.Gray{}
	hash := sha256.New()
	for i, img := range images {
		d := differences[i]
		fmt.Fprintf(hash, "%v %s", d, img.Pix)
		// The second image of each four is held out, so that a pair has one for each use.
		if (len(f.training[d])+len(f.testing[d]))%4 == 1 {
			f.testing[d] = append(f.testing[d], img)
		} else {
			f.training[d] = append(f.training[d], img)
		}
	}
	f.checksum = hex.EncodeToString(hash.Sum(nil))
	if f.training[0] == nil {
		f.training[0] = []*image.Gray{meanImage(slices.Concat(slices.Collect(maps.Values(f.training))...))}
	}
	return f
}

func meanImage(images []*image.Gray) *image.Gray {
	sums, mean := make([]int, Size*Size), image.NewGray(images[0].Rect)
	for _, img := range images {
		for i, level := range img.Pix {
			sums[i] += int(level)
		}
	}
	for i, sum := range sums {
		mean.Pix[i] = uint8((sum + len(images)/2) / len(images))
	}
	return mean
}

func (f *folder) pick(s stimulus) *image.Gray {
	images := f.training[s.difference]
	if heldOut := f.testing[s.difference]; s.test && heldOut != nil {
		images = heldOut
	}
	return images[s.seed%uint64(len(images))]
}

func (f *folder) check(difference float64) error {
	if f.training[difference] == nil {
		return fmt.Errorf("the folder has no images at the difference %g; it has %v",
			difference, slices.Sorted(maps.Keys(f.training)))
	}
	return nil
}
